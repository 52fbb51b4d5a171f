/** The file that `init` writes when a project has none. */
export const STARTER_POLICY: string = `# yaml-language-server: $schema=./node_modules/forewrit/dist/forewrit.schema.json
# After editing, run \`forewrit publish\`. The gate reads only what has been published.

# The tools behind the gate. A call to anything else is denied.
operations:
  payments.refund:
    capability: write            # read, write, disclose, transform, communicate, execute
    # Types: integer, number, boolean, string, path, host, email, list of ..., and opaque, which rules cannot see.
    args: { amount: integer, to: string, note: optional opaque }
  crm.read:
    capability: read
    taints: [sensitive]          # what its results carry

# Who may call what. A call with no lease is denied.
leases:
  support:
    agents: [support-bot]
    operations: [payments.refund, crm.read]
    expires: 90d                 # from publishing, or a date

# Rules only restrict what the leases allow.
rules:
  refund-cap:
    effect: deny                 # deny, quarantine, ask
    operations: [payments.refund]
    all:                         # or any; one group, not nested
      # Operators: equals, not-equals, in, not-in, above, below, between, has, under, not-under, overlaps.
      - { field: args.amount, above: 5000 }
`;
