// A compiler transform. The module is optimized for size, since the verifier must stay small, and that alone would
// leave calls in the loops that touch every byte. So their helpers, and no others, are inlined first.
import binaryen from 'assemblyscript/binaryen';

const HOT = /^core\/(json\/(parse|write|pool)\/|sha256\/(padded|swap)|sha256-lanes\/(add|load)|names\/is)/;

/** Enough to show each function at about its final size. */
const TIDYING = [
  'remove-unused-module-elements',
  'ssa-nomerge',
  'dce',
  'remove-unused-brs',
  'remove-unused-names',
  'precompute',
  'simplify-locals',
  'vacuum',
  'merge-blocks',
  'coalesce-locals',
];

export default class InlineHot {
  afterCompile(module) {
    binaryen.setOptimizeLevel(2);
    binaryen.setShrinkLevel(1);
    binaryen.setAlwaysInlineMaxSize(8);
    binaryen.setOneCallerInlineMaxSize(80);
    module.runPasses([...TIDYING, 'inlining-optimizing']);

    for (let index = 0; index < module.getNumFunctions(); index++) {
      const { name } = binaryen.getFunctionInfo(module.getFunctionByIndex(index));
      if (HOT.test(name)) continue;
      binaryen.setPassArgument('no-inline', name);
      module.runPasses(['no-inline']);
    }
    binaryen.setOptimizeLevel(3);
    binaryen.setShrinkLevel(0);
    binaryen.setFlexibleInlineMaxSize(70);
    binaryen.setAllowInliningFunctionsWithLoops(true);
    module.runPasses(['inlining-optimizing']);
  }
}
