import type { Capability, Manifest, Operation, PinnedTool } from '../../portable/payloads.js';
import { compileArguments } from './arguments.js';
import { compileServers, readHandler } from './handlers.js';
import { KnownNames, textsAt } from './names.js';
import { readPath } from './paths.js';
import type { Place } from './place.js';
import { BUILT_IN_TAINTS } from './vocabulary.js';

/** The names that leases and rules may use, with those whose own definition is faulty. */
export interface Declared {
  operations: KnownNames;
  taints: KnownNames;
  profiles: KnownNames;
}

export function declaredNames(root: Place): Declared {
  const operations = root.at('operations').entries();
  const taints = [...BUILT_IN_TAINTS, ...textsAt(root.at('taints'))];
  return {
    operations: new KnownNames(
      'operation',
      operations.map(([name]) => name),
      'Operations are declared under operations.',
    ),
    taints: new KnownNames('taint', taints, 'New taints are declared under taints, at the top level.'),
    profiles: new KnownNames(
      'approval profile',
      root
        .at('approvals')
        .entries()
        .map(([name]) => name),
      'Profiles are declared under approvals, as in NAME: { roles: { finance: [APPROVER] } }.',
    ),
  };
}

function compileOperation(place: Place, declared: Declared, pin: PinnedTool | undefined): Operation {
  const operation: Operation = {
    capability: place.at('capability').value as Capability,
    args: compileArguments(place.at('args')),
    taints: declared.taints.readAll(place.at('taints')),
  };
  if (place.at('base').value !== undefined) operation.base = readPath(place.at('base'));
  const handler = readHandler(place, pin);
  const approval = place.at('approval');
  if (approval.value !== undefined) {
    operation.approval = declared.profiles.read(approval) ?? '';
    const fix =
      'Its code is a provider, given to openGate. Remove one of the two; an ask rule can hold a handler for a person.';
    if (handler) approval.reportKey(`${place.owner} has both an approval profile and a handler or pinned tool.`, fix);
  }
  return handler ? { ...operation, handler } : operation;
}

export function compileManifest(root: Place, declared: Declared): Manifest {
  const { servers, pins } = compileServers(root.at('mcp'));
  const operations = root
    .at('operations')
    .compileEntries((place, name) => compileOperation(place, declared, pins.get(name)));
  const taints = textsAt(root.at('taints')).filter((taint) => !BUILT_IN_TAINTS.includes(taint));
  return { operations: Object.fromEntries(operations), taints, ...(servers && { servers }) };
}
