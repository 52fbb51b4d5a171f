// Runs the files of vectors/ on any platform. It is bundled for browsers and workerd, so it imports nothing of Node.
import { fromHex, toHex, toUtf8 } from '../../dist/hosts/portable/bytes.js';
import { openCheckpoint } from '../../dist/hosts/portable/checkpoint.js';
import { Core } from '../../dist/hosts/portable/core.js';
import { readClaims } from '../../dist/hosts/portable/signatures.js';
import { isTorsionFree } from '../../dist/hosts/portable/signatures-noble.js';
import { openTrust } from '../../dist/hosts/portable/verify-log.js';

const hexOf = (value) => value.hex ?? toHex(toUtf8(value));

/** Null if the call throws an error with that code. */
const unless = (code, promise) =>
  promise.catch((error) => {
    if (error.code !== code) throw error;
    return null;
  });

export function brief({ intact, complete, receipts, fault }) {
  return { intact, complete, receipts, fault: fault && { code: fault.code, file: fault.file, line: fault.line } };
}

/** Each yields [name, what was found, what was expected]. */
const RUNNERS = {
  async *'log.json'({ trusts, cases }, { verifyLog }) {
    for (const { name, trust, expect, ...given } of cases) {
      for (const quick of [false, true]) {
        yield [
          `${name}${quick ? ' (quick)' : ''}`,
          brief(await verifyLog({ ...given, trust: trusts[trust], quick })),
          expect,
        ];
      }
    }
  },

  async *'proof.json'({ trusts, cases }, { verifyReceipt }) {
    for (const { name, trust, proof, args, expect } of cases) {
      const { valid, fault } = await verifyReceipt({ trust: trusts[trust], proof, args });
      yield [name, { valid, fault: fault?.code ?? null }, expect];
    }
  },

  async *'checkpoint.json'({ trusts, cases }, _, platform) {
    for (const { name, trust, checkpoint, expect } of cases) {
      const opened = openCheckpoint(await openTrust(platform, { trust: trusts[trust] }), checkpoint);
      yield [name, await unless('CHECKPOINT-INVALID', opened), expect];
    }
  },

  async *'ed25519.json'({ cases }, _, { module, check }) {
    const core = new Core(module);
    const screen = async (bytes) => readClaims(core.run('screen_signature', bytes)[0])[0];
    for (const { name, key, signature, message, refusedBy } of cases) {
      const claim = await unless('SIGNATURE-INVALID', screen(fromHex(key + signature + message)));
      const found = !claim ? 'bytes' : !(await check(claim)) ? 'equation' : isTorsionFree(claim.key) ? null : 'torsion';
      yield [name, found, refusedBy];
    }
  },

  async *'abi.json'({ calls }, _, { module }) {
    let core = new Core(module);
    const run = async (name, input) => core.run(name, fromHex(hexOf(input))).map(toHex);
    for (const { export: name, input, sections, refusal } of calls) {
      if (name.startsWith('load_')) core = new Core(module);
      yield [name, await run(name, input).catch(({ code }) => code), refusal ?? sections.map(hexOf)];
    }
  },

  async *dispatch({ files, request_id: requestId, now, expect }, { checkAuthorization }) {
    const { outcome, reasonCode } = await checkAuthorization({ files, requestId, now });
    yield ['', { outcome, reasonCode }, { outcome: expect.outcome, reasonCode: expect.reason_code ?? reasonCode }];
  },
};

/** `library` is `forewrit/verify` as this platform has it. A file that no runner knows is an error. */
export async function runVectors(files, library, platform) {
  const results = [];
  for (const [path, file] of Object.entries(files)) {
    for await (const [name, found, expected] of RUNNERS[path.split('/')[0]](file, library, platform)) {
      results.push({ name: `${path}: ${name}`, found, expected });
    }
  }
  return results;
}
