// Approving on another machine: a request goes out as a file, and its signed answer comes back as one.
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fromUtf8, toUtf8 } from '../../portable/bytes.js';
import { MAX_BUNDLE_BYTES } from '../../portable/dispatch/judge.js';
import { ForewritError } from '../../portable/errors.js';
import {
  ANSWER_FORMAT,
  type ApproverAnswer,
  describe,
  PAPERS_FORMAT,
  type Papers,
  signAnswer,
} from '../embedded/papers.js';
import type { Approvals, PendingRequest } from '../gate/approvals.js';
import { realDisk } from '../providers/real-disk.js';
import { approvalReport, approvalsOf, showRequest } from './answering.js';
import type { Invocation, Report } from './command.js';
import { People } from './people.js';
import { confirm } from './prompts.js';
import { withCoordinator } from './with-deployment.js';

type Asked = Pick<Invocation, 'dir' | 'say'> & {
  options: { key?: string[]; out?: string; role?: string; yes?: boolean };
};

const save = (path: string, value: object): Promise<void> =>
  realDisk.replace(resolve(path), toUtf8(`${JSON.stringify(value, null, 2)}\n`));

export async function writeRequest(
  approvals: Approvals,
  { requestId, approval }: PendingRequest,
  out: string,
): Promise<Report> {
  if (!approval)
    throw new ForewritError(
      'USAGE',
      `only a request with an approval profile can be signed elsewhere. Run \`forewrit approve ${requestId}\``,
    );
  await save(out, (await (await approvals.quorums()).open(requestId)).papers);
  const next = `Each approver runs \`forewrit approve ${out} --key KEY --out answer.json\`, and sends the answer back.`;
  return { json: { requestId, file: out }, text: `Wrote ${out}. It holds the arguments, so keep it private.\n${next}` };
}

export async function approveFile(path: string, asked: Asked): Promise<Report> {
  const file = readFile(path);
  if (file['@format'] === PAPERS_FORMAT) return signRequest(file, asked);
  return withCoordinator(asked.dir, async (coordinator, deployment) => {
    const approvals = approvalsOf(coordinator, deployment);
    await (await approvals.quorums()).accept(file);
    return approvalReport(approvals, { requestId: file.artifact.body.payload.request });
  });
}

async function signRequest(papers: Papers, { options: { key, out, role, yes }, say }: Asked): Promise<Report> {
  const request = describe(papers);
  say(showRequest(request));
  if (!key || out === undefined)
    throw new ForewritError('USAGE', 'to sign this request, add --key FILE and --out ANSWER_FILE');
  await confirm('Give your approval?', yes);
  const holders = Object.entries(papers.terms.keys).map(([name, key]) => ({ name, key }));
  const signer = await new People('', key).signer(holders, holders.map(({ name }) => name).join(' or '), true);
  await save(out, await signAnswer(papers, signer, role, Date));
  return {
    json: { ...request, decision: 'approve', file: out },
    text: `Wrote ${out}. Within an hour, run \`forewrit approve ${out}\` where the gate runs.`,
  };
}

function readFile(path: string): Papers | ApproverAnswer {
  try {
    const file =
      statSync(path).size <= MAX_BUNDLE_BYTES && JSON.parse(fromUtf8(readFileSync(path)).replace(/^\ufeff/, ''));
    if (file['@format'] === PAPERS_FORMAT && Array.isArray(file.given)) return file;
    if (file['@format'] === ANSWER_FORMAT && file.artifact.body.payload.request && Array.isArray(file.approvals))
      return file;
  } catch {
    // Reported below, with what was expected.
  }
  const expected = 'a request from `forewrit pending ID --out`, nor an answer from `forewrit approve --out`';
  throw new ForewritError('REQUEST-INVALID', `${path} is neither ${expected}`);
}
