import { answer, Input, refuseProblem } from '../abi';
import { activeTrust } from '../authority/authority';
import { Writer } from '../bytes';
import { Refusal } from '../codes';
import { flagOf, has, listOf, objectOf, parseObject } from '../fields';
import { Head } from '../log/head';
import { Join } from '../log/join';
import { KnownHeads } from '../log/known-heads';
import { Scan } from '../log/scan';
import { Members } from '../members';
import { rejected } from '../problem';
import { planRecovery } from '../recovery';

export function scan(length: i32): usize {
  const input = new Input(length);
  const options = parseObject(input.line());
  const known = new KnownHeads(listOf(options, 'known')).withRetirements(activeTrust());
  const scanned = new Scan(activeTrust(), known, has(options, 'head') ? new Head(objectOf(options, 'head')) : null);
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  scanned.quick = flagOf(options, 'quick');
  scanned.run(input.rest(), flagOf(options, 'end'));

  const report = new Members(new Writer(4096)).count('consumed', scanned.consumed).flag('elsewhere', scanned.elsewhere);
  if (scanned.fault !== null) {
    new Members(report.key('fault')).code('code', scanned.fault).count('line', scanned.faultLine).end();
  } else if (scanned.seals > 0) {
    // Only now is the head at a seal, and every note and digest under one.
    report.json('head', scanned.head!.write()).json('header', scanned.header);
    report.json('last', scanned.lastReceipt).json('notes', scanned.notes.end());
  }
  report.count('lines', scanned.lines).count('seals', scanned.seals);
  return answer(report.end().span(), scanned.claims.span(), scanned.digests.span());
}

export function join(length: i32): usize {
  const logs = parseObject(new Input(length).rest());
  const verdict = new Join(listOf(logs, 'runs'), new KnownHeads(listOf(logs, 'known')), activeTrust()).write();
  return rejected() ? refuseProblem(Refusal.INPUT_INVALID) : answer(verdict);
}

export function plan_recovery(length: i32): usize {
  const plan = planRecovery(parseObject(new Input(length).rest()));
  if (rejected()) return refuseProblem(Refusal.INPUT_INVALID);
  const report = new Members(new Writer()).code('action', plan.action).flag('attended', plan.attended);
  return answer(report.text('cause', plan.cause).end().span());
}
