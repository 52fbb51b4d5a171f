// The shape of forewrit.yaml: it validates the file and yields the JSON Schema. It transforms nothing, so a part that
// passes can be compiled even when its neighbours fail. Each `error` is the fix to show.
import * as z from 'zod';
import { SERVICES } from '../../portable/payloads.js';
import { LIMITS } from './limits.js';
import { CAPABILITIES, TYPES } from './vocabulary.js';
import { NO_WILDCARDS, suggestion } from './wording.js';

const NAME_FIX = 'A name has up to 128 letters, digits and . _ : / @ + - and starts with a letter, a digit or _.';
const TYPE_FIX = 'A type is written like string, optional integer or list of email.';

const name = z.string().regex(/^[A-Za-z0-9_][A-Za-z0-9._:/@+-]{0,127}$/, {
  error: ({ input }) => (String(input).includes('*') ? NO_WILDCARDS : NAME_FIX),
});

const choice = <const Word extends string>(words: readonly Word[]) =>
  z.enum(words, { error: ({ input }) => suggestion(typeof input === 'string' ? input : '', words) });

const oneOrMore = <Item extends z.ZodType>(item: Item, list: z.ZodArray<Item> = z.array(item).min(1)) =>
  z.union([item, list]);

const section = <Entry extends z.ZodType>(entry: Entry, maxProperties: number, description: string) =>
  z.record(name, entry).meta({ maxProperties }).nullable().describe(description);

function typeFix(text: string): string {
  const [, prefix = '', last = ''] = /^((?:optional +)?(?:list +of +)*)(\w+)$/.exec(text) ?? [];
  if (last === '') return TYPE_FIX;
  return suggestion(last, TYPES, 'For an object, declare its members.').replace('mean ', `mean ${prefix}`);
}

const argumentType = z
  .string({ error: `${TYPE_FIX} For a list of objects, use names like items[].price.` })
  .regex(new RegExp(`^(optional +)?(list +of +)*(${TYPES.join('|')})$`), {
    error: ({ input }) => typeFix(String(input)),
  })
  .meta({ examples: [...TYPES, 'optional string', 'list of string'] });

const argumentMap: z.ZodType = z.record(z.string(), z.union([argumentType, z.lazy(() => argumentMap)]), {
  error: 'Write names and types, as in { amount: integer }, or {} for none. Leave args out to allow any arguments.',
});

export const operationSchema = z.strictObject({
  description: z.string().nullish().describe('A note for readers. It is not signed.'),
  capability: choice(CAPABILITIES).describe('What kind of effect the operation has.'),
  args: argumentMap
    .optional()
    .describe('Every argument and its type. Without args, any arguments pass and rules cannot see them.'),
  taints: oneOrMore(name, z.array(name)).optional().describe('The taints that its results carry.'),
  base: z.string().optional().describe('The folder that relative path arguments start from.'),
  handler: z
    .string({ error: 'Write a file, such as handlers/refund.ts, or a file and its export: handlers.ts#refund.' })
    .optional()
    .describe('The module that runs it, as FILE or FILE#EXPORT. Publishing bundles and signs that code.'),
  approval: name.optional().describe('The profile, under approvals, that every call must satisfy.'),
});

const word = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/, {
  error: 'Use up to 64 letters, digits, _ and -, and start with a letter or a digit.',
});

const publicKey = z.string({ error: 'Put the key in quotes.' }).regex(/^([0-9a-f]{64}|04[0-9a-f]{128})$/, {
  error: 'Write a public key in hexadecimal, as `forewrit keygen` prints it.',
});

export const endpointSchema = z.strictObject({
  url: z.string().regex(/^https:\/\/[^\s?#@]+$/, { error: 'Write an https:// URL with no user, query or fragment.' }),
  key: publicKey.describe('The public key that signs its replies.'),
});

export const remoteSchema = z.strictObject({ observer: endpointSchema, executor: endpointSchema });

const COUNT = { error: `Write a whole number from 1 to ${LIMITS.approvals}.` };

export const profileSchema = z.strictObject({
  roles: z
    .record(word, oneOrMore(name), { error: 'Write each role and who holds it, as in { finance: [NAME] }.' })
    .describe('Each role, and the enrolled approvers who hold it. Each needs an approval from a different person.'),
  count: z.int(COUNT).optional().describe('How many people must approve. The default is one for each role.'),
  lifetime: z
    .string({ error: 'Write a duration such as 30m.' })
    .optional()
    .describe('How long a request and its approvals last, from 1m to 1d. The default is 1h.'),
  evidence: oneOrMore(word, z.array(word).max(LIMITS.approvals))
    .optional()
    .describe("Further kinds of evidence that the provider's plan must give."),
  preview: z
    .boolean({ error: 'Write true or false.' })
    .optional()
    .describe('Whether approvers must see and sign a preview of the effect. The default is true.'),
  remote: remoteSchema.optional().describe('An observer and an executor behind mutual TLS.'),
});

export const serviceKeysSchema = z.strictObject(
  Object.fromEntries(SERVICES.map((service) => [service, publicKey.optional()])),
);

export const serverSchema = z.strictObject({
  instructions: z.string().optional().describe('What the server may tell a model about itself.'),
  tools: z
    .record(name, z.string({ error: 'Run `forewrit mcp init` to write it again.' }))
    .nullish()
    .describe('For each operation, the JSON definition of its tool.'),
});

export const leaseSchema = z.strictObject({
  agents: oneOrMore(name).describe('The agents that may call the operations.'),
  subjects: oneOrMore(z.string().min(1)).optional().describe('If given, calls must be on behalf of one of these.'),
  operations: oneOrMore(name).describe('The operations that they may call.'),
  expires: z
    .string({ error: 'Write a duration such as 90d, or a date such as 2030-12-31.' })
    .describe('A duration from publishing (90d), a date (to its end, UTC), or a date and time with an offset.'),
});

const value = z.union([z.string(), z.number(), z.boolean()]);
const values = oneOrMore(value, z.array(value).min(1).max(LIMITS.values));
const RANGE = { error: 'Give the two ends, as in between: [1, 10].' };

export const conditionSchema = z.strictObject({
  field: z
    .string()
    .describe('args.NAME, capability, agent, subject, tenant, purpose, taints, time, time.hour or time.weekday.'),
  equals: value.optional().describe('Matches this value.'),
  'not-equals': value.optional().describe('Matches any other value.'),
  in: values.optional().describe('Matches any of these values.'),
  'not-in': values.optional().describe('Matches a value that is none of these.'),
  above: value.optional().describe('Matches a greater number or a later time.'),
  below: value.optional().describe('Matches a smaller number or an earlier time.'),
  between: z.array(value, RANGE).length(2, RANGE).optional().describe('Matches from low to high, with both ends.'),
  has: values.optional().describe('Matches taints, or a list, with any of these.'),
  under: values.optional().describe('Matches any of these domains or folders, and all within them.'),
  'not-under': values.optional().describe('Matches what is under none of these.'),
  overlaps: values.optional().describe('Matches a path under any of these, or a folder that contains one.'),
  absent: choice(['match', 'skip']).optional().describe('Whether the condition matches a missing or empty field.'),
});

const conditions = z.array(conditionSchema).min(1).max(LIMITS.conditions).optional();

export const ruleSchema = z.strictObject({
  effect: choice(['deny', 'quarantine', 'ask']).describe('What happens to a call that matches.'),
  operations: oneOrMore(name).optional().describe('The operations that the rule covers. The default is all.'),
  all: conditions.describe('The rule matches if every condition does.'),
  any: conditions.describe('The rule matches if at least one condition does.'),
});

export const casesSchema = z.strictObject({
  arguments: choice(['declared', 'whole'])
    .optional()
    .describe('Whether cases keep only the arguments that rules can see (the default), or opaque ones too.'),
  retain: z
    .string({ error: 'Write a duration such as 90d.' })
    .optional()
    .describe('How long cases are kept, such as 90d. The default is for ever.'),
});

export const logSchema = z.strictObject({
  segment: z
    .union([z.string(), z.number()])
    .optional()
    .describe('The size at which the log starts a new file, from 1KiB to 16MiB (the default).'),
});

export const policySchema = z
  .strictObject({
    version: z.literal(1, { error: 'Write version: 1, or leave it out.' }).optional().describe('The format version.'),
    operations: section(operationSchema, LIMITS.operations, 'The tools behind the gate, by name.'),
    taints: oneOrMore(name, z.array(name).max(LIMITS.declaredTaints))
      .nullish()
      .describe('Taint names besides the built-in ones.'),
    leases: section(leaseSchema, LIMITS.leases, 'Who may call what, and until when.').optional(),
    rules: section(ruleSchema, LIMITS.rules, 'Calls to deny, quarantine or ask about despite a lease.').optional(),
    approvals: z.record(word, profileSchema).nullish().describe('Who must approve a high-impact action, by profile.'),
    'approval-keys': serviceKeysSchema
      .nullish()
      .describe(
        'Public keys for the services that sign a high-impact action. Publishing makes those that are missing.',
      ),
    mcp: z
      .record(name, serverSchema)
      .nullish()
      .describe('What is pinned of each MCP server, by prefix. `forewrit mcp init` writes it.'),
    cases: casesSchema.nullish().describe('The private records from which decisions are replayed.'),
    log: logSchema.nullish().describe('The receipt log.'),
  })
  .meta({ title: 'Forewrit policy' });

/** Draft 7 is the one that YAML editors support best. */
export const policyJsonSchema = (): Record<string, unknown> => z.toJSONSchema(policySchema, { target: 'draft-7' });
