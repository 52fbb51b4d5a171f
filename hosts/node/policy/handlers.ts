// Which code an operation is bound to: a module of the project, or a pinned tool of an MCP server.
import { posix } from 'node:path';
import type { Manifest, Operation, PinnedTool } from '../../portable/payloads.js';
import type { Place } from './place.js';
import { quoted } from './wording.js';

/** It has no dot or slash, so no two servers can claim one operation. It also ends a tool's name, where few marks may. */
export const SERVER_PREFIX = /^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$/;
export const SERVER_PREFIX_FIX = 'A prefix has up to 32 letters, digits, _ and -.';

const MODULE_AND_EXPORT = /^([^#\\\p{Cc}]+)(?:#([A-Za-z_$][\w$]*))?$/u;
const REPIN = 'Remove it, and run `forewrit mcp init` again.';

/** A pin whose operation is not declared binds nothing: that tool has been seen, and left out. */
export function compileServers(section: Place): { servers: Manifest['servers']; pins: Map<string, PinnedTool> } {
  const pins = new Map<string, PinnedTool>();
  const servers = section.compileEntries((place, server) => {
    if (!SERVER_PREFIX.test(server))
      place.reportKey(`${quoted(server)} cannot be a server's prefix.`, SERVER_PREFIX_FIX);
    const names = new Set<string>();
    for (const [operation, pin] of place.at('tools').entries()) {
      const name = toolName(String(pin.value));
      if (!operation.startsWith(`${server}.`)) {
        pin.reportKey(`the operation ${quoted(operation)} does not start with "${server}.".`, 'Rename it.');
      } else if (name === undefined) pin.report(`the pin of ${quoted(operation)} is not a tool's definition.`, REPIN);
      else if (names.has(name)) pin.report(`the tool ${quoted(name)} is pinned twice.`, 'Remove one of the two.');
      else names.add(name);
      pins.set(operation, { server, tool: String(pin.value) });
    }
    const instructions = place.at('instructions').value as string | undefined;
    return instructions === undefined ? {} : { instructions };
  });
  return { servers: servers.length > 0 ? Object.fromEntries(servers) : undefined, pins };
}

function toolName(definition: string): string | undefined {
  try {
    const { name } = JSON.parse(definition);
    return typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}

export function readHandler(operation: Place, pin: PinnedTool | undefined): Operation['handler'] {
  const place = operation.at('handler');
  if (place.value === undefined) {
    if (pin || operation.at('capability').value !== 'execute') return pin;
    const fix = 'Add handler: FILE, so that publishing signs its code, or pin an MCP tool with `forewrit mcp init`.';
    return operation.at('capability').report(`${operation.owner} executes, but its code is not measured.`, fix);
  }
  if (pin)
    return place.reportKey(`${operation.owner} has a handler and is a pinned MCP tool.`, 'Remove one of the two.');
  const [, file, name = 'default'] = MODULE_AND_EXPORT.exec(String(place.value)) ?? [];
  if (file === undefined) return place.reject('Write FILE or FILE#EXPORT, with / between folders.');
  return { module: posix.normalize(file), export: name };
}
