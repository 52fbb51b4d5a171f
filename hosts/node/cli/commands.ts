/** Each is `commands/NAME.ts`, which is loaded only when it runs. */
export const COMMANDS: Record<string, Record<string, string>> = {
  'Set up': {
    init: 'make keys and state, and publish forewrit.yaml',
    check: 'try calls against forewrit.yaml, with no keys',
    publish: 'sign forewrit.yaml and activate it',
    activate: 'activate a release that was signed elsewhere',
    mcp: 'put the gate in front of an MCP server',
  },
  Approve: {
    pending: 'list the requests that wait for a person',
    approve: 'let one waiting request run once',
    reject: 'refuse a waiting request',
    dispatch: 'verify an approval bundle and carry it out',
    reconcile: 'account for every dispatch',
  },
  Audit: {
    verify: 'check the log, offline',
    log: 'list receipts',
    view: 'open the log in the viewer',
    replay: 'recompute past decisions, or try a draft policy on them',
    prove: 'write one receipt as a file that verifies alone',
    checkpoint: 'print a signed checkpoint of the log',
    export: 'gather all that an auditor needs',
  },
  Operate: {
    status: 'say whether calls can run, and if not what to do',
    recover: 'leave recovery-only mode',
    revoke: 'revoke a lease, a key or an approval',
    rotate: 'replace, add or remove a key',
    keygen: 'make a key',
    prune: 'move old segments to an archive',
    postgres: 'keep state in PostgreSQL',
  },
};
