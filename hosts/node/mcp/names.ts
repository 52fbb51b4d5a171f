// What a server's prefix names. A prefix has no dot or slash, so none of these can be another server's.
export const readOperation = (prefix: string): string => `${prefix}/resources.read`;

export const promptOperation = (prefix: string): string => `${prefix}/prompts.get`;

/** It never has a handler, so what is called under this name is denied and still gets its receipt. */
export const unknownOperation = (prefix: string): string => `${prefix}/unclassified`;

export const belongsTo = (prefix: string, operation: string): boolean =>
  operation.startsWith(`${prefix}.`) || operation.startsWith(`${prefix}/`);

export const resumeTool = (prefix: string): string => `forewrit_resume_${prefix}`;

/** All of an agent's proxies share it. */
export const sessionOf = (agent: string): string => `mcp:${agent}`;
