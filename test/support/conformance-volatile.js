// Providers that acknowledge everything and keep it only in this process.
import { projectLayout } from '../../dist/hosts/node/layout.js';
import { localProviders } from '../../dist/hosts/node/providers/local.js';
import { MemoryDisk } from '../../dist/hosts/node/providers/memory-disk.js';

export const providers = (_, { dir }) => localProviders(new MemoryDisk(), { ...projectLayout(dir), state: dir });
