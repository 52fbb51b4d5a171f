// Preloaded into a command. DIE_AT_RENAME=END:N kills it before its Nth rename to a path that ends so; END:N:after, after.
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const [ending, ordinal, after] = process.env.DIE_AT_RENAME.split(':');
const { rename } = files;
let seen = 0;

files.rename = async (from, to) => {
  if (!to.endsWith(ending) || ++seen !== Number(ordinal)) return rename(from, to);
  if (after) await rename(from, to);
  process.kill(process.pid, 'SIGKILL');
};
syncBuiltinESMExports();
