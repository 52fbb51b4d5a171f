import { ADDON, buildAddon } from '../addon.js';
import { isStale, run } from '../tools.js';

if (isStale(ADDON, 'native')) buildAddon(run);
