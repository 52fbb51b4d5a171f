// node test/fuzz/heavy.js NAME: one large input, in a process of its own. Prints the answers and the peak of memory.
import { compilePolicy } from '../../dist/hosts/node/policy/compile.js';
import { checkAuthorizationOn } from '../../dist/hosts/portable/dispatch/check-authorization.js';
import { vectorText } from '../support/vectors.js';
import { platform } from './platform.js';

const MIB = 2 ** 20;

function refusalOf(text) {
  try {
    compilePolicy(text, { file: 'forewrit.yaml', now: 0 });
  } catch (error) {
    return error.problems[0].message;
  }
}

const WORK = {
  junkPolicies: () => [']', '}', '[', '{', '- ', 'a: ', '---\n'].map((junk) => refusalOf(''.padEnd(4 * MIB, junk))),

  /** The files that count come last, so that the last byte of the bundle is one that is needed. */
  async largestBundle() {
    const { files, request_id: requestId, now } = JSON.parse(vectorText('dispatch/valid-one-approval.json'));
    const room = 64 * MIB - Buffer.byteLength(Object.values(files).join(''));
    const full = Buffer.alloc(4 * MIB);
    const answers = [];
    for (const size of [room, room + 1]) {
      const padding = Array.from({ length: 16 }, (_, n) => [`other/${n}`, full.subarray(0, size - n * full.length)]);
      const input = { files: { ...Object.fromEntries(padding), ...files }, requestId, now };
      answers.push((await checkAuthorizationOn(platform, input)).reasonCode);
    }
    return answers;
  },
};

const answers = await WORK[process.argv[2]]();
console.log(JSON.stringify({ answers, peakMib: process.resourceUsage().maxRSS / 1024 }));
