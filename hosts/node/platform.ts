import type { Platform } from '../portable/trust.js';
import { coreModule } from './core-module.js';
import { checkInPool } from './signatures.js';

export const nodePlatform = (): Platform => ({ module: coreModule(), check: checkInPool });
