// The requests that wait for a person, and the answers that they have been given. A request's file name holds all
// that is needed to find, count and expire it, so asking again reads no arguments.
import type { Judged } from '../../portable/authority.js';
import { parseUtf8, randomHex, toUtf8 } from '../../portable/bytes.js';
import type { Artifact, Request } from '../../portable/formats.js';
import { sha256Hex } from '../digest.js';
import type { Deadline } from '../evidence/deadline.js';
import type { Blobs } from '../ports.js';

const REQUEST_FORMAT = 'forewrit-waiting/1';
const ANSWER_FORMAT = 'forewrit-answer/1';
const REQUEST_NAME = /^([0-9a-f]{32})-([0-9a-f]{64})-([0-9a-f]{16})-([0-9a-f]{16})-(\d+)\.json$/;
const ANSWER_NAME = /^([0-9a-f]{32})\.answer-(\d+)\.json$/;
const PART_NAME = /^([0-9a-f]{32})\.part-([a-z0-9-]+)\.json$/;

export const WAIT_MS = 24 * 3_600_000;
/** An answer is kept this long past its end, so that a call which just misses it is told so. */
const ANSWER_GRACE_MS = 600_000;
const MAX_WAITING = 1024;
const MAX_WAITING_PER_AGENT = 256;
const MAX_WAITING_BYTES = 256 << 20;

export interface Entry {
  name: string;
  id: string;
  key: string;
  /** A digest of the agent's name. */
  agent: string;
  /** Likewise of its session, which is the one that `resume` taints. */
  session: string;
  /** Once it is answered, this follows from the answer. */
  expires: number;
  size: number;
  answered: boolean;
  /** What is kept beside a request for several approvals: its bundle, and each approval. */
  parts: string[];
}

export interface StoredRequest {
  '@format': string;
  salt: string;
  created: number;
  request: Request;
  args: unknown;
}

export interface Answer {
  artifact: Artifact<'override'>;
  salt: string;
}

/** The id commits to the request, so what a person was shown under an id is what they sign for it. */
export const requestIdOf = (salt: string, key: string): string => sha256Hex(salt + key).slice(0, 32);

export const shortDigest = (name: string | undefined): string => sha256Hex(name ?? '').slice(0, 16);

const answerName = ({ id, expires }: Pick<Entry, 'id' | 'expires'>): string => `${id}.answer-${expires}.json`;
const partName = (id: string, part: string): string => `${id}.part-${part}.json`;

export class Waiting {
  constructor(
    private readonly blobs: Blobs,
    private readonly deadline: Deadline,
  ) {}

  /** Oldest first, expired ones included. */
  async entries(): Promise<Entry[]> {
    const blobs = await this.deadline.within('waiting store', this.blobs.list());
    const answers = new Map<string, number>();
    const parts = new Map<string, string[]>();
    for (const { name } of blobs) {
      const [, answered, ends] = ANSWER_NAME.exec(name) ?? [];
      if (answered) answers.set(answered, Number(ends));
      const [, id, part] = PART_NAME.exec(name) ?? [];
      if (id && part) parts.getOrInsert(id, []).push(part);
    }
    const entries = blobs.flatMap(({ name, size }) => {
      const [, id, key, agent, session, waitEnds] = REQUEST_NAME.exec(name) ?? [];
      if (!id || !key || !agent || !session) return [];
      const expires = answers.get(id) ?? Number(waitEnds);
      return [{ name, id, key, agent, session, expires, size, answered: answers.has(id), parts: parts.get(id) ?? [] }];
    });
    return entries.sort((left, right) => left.expires - right.expires || (left.id < right.id ? -1 : 1));
  }

  /** A new request, and the function that stores it. Undefined if there is no room for it among `entries`. */
  draft(
    call: Judged,
    key: string,
    now: number,
    entries: readonly Entry[],
  ): { entry: Entry; store(): Promise<void> } | undefined {
    const { operation, agent: agentName, subject, tenant, purpose, session, inputs, carried } = call.request;
    const agent = shortDigest(agentName);
    const held = entries.filter((entry) => entry.agent === agent).length;
    if (entries.length >= MAX_WAITING || held >= MAX_WAITING_PER_AGENT) return undefined;
    const salt = randomHex(16);
    const request = { operation, agent: agentName, subject, tenant, purpose, session, inputs, carried };
    const head = JSON.stringify({ '@format': REQUEST_FORMAT, salt, created: now, request });
    const bytes = toUtf8(`${head.slice(0, -1)},"args":${call.argsText}}`);
    if (entries.reduce((sum, { size }) => sum + size, bytes.length) > MAX_WAITING_BYTES) return undefined;
    const [id, expires] = [requestIdOf(salt, key), now + WAIT_MS];
    const entry = {
      name: `${id}-${key}-${agent}-${shortDigest(session)}-${expires}.json`,
      session: shortDigest(session),
      id,
      key,
      agent,
      expires,
      size: bytes.length,
      answered: false,
      parts: [],
    };
    return { entry, store: async () => this.deadline.within('waiting store', this.blobs.put(entry.name, bytes)) };
  }

  request(entry: Entry): Promise<StoredRequest | undefined> {
    return this.#read(entry.name, REQUEST_FORMAT);
  }

  answer(entry: Entry): Promise<Answer | undefined> {
    return this.#read(answerName(entry), ANSWER_FORMAT);
  }

  async storeAnswer(id: string, answer: Answer): Promise<void> {
    const name = answerName({ id, expires: answer.artifact.body.expires + ANSWER_GRACE_MS });
    await this.deadline.within(
      'waiting store',
      this.blobs.put(name, toUtf8(JSON.stringify({ '@format': ANSWER_FORMAT, ...answer }))),
    );
  }

  part<Part>(id: string, part: string, format: string): Promise<Part | undefined> {
    return this.#read(partName(id, part), format);
  }

  async storePart(id: string, part: string, value: { '@format': string }): Promise<void> {
    await this.deadline.within('waiting store', this.blobs.put(partName(id, part), toUtf8(JSON.stringify(value))));
  }

  /** The request goes first, so that a crash cannot make an answered one wait again. */
  async remove(entry: Entry): Promise<void> {
    await this.deadline.within('waiting store', this.blobs.remove(entry.name));
    if (entry.answered) await this.deadline.within('waiting store', this.blobs.remove(answerName(entry)));
    for (const part of entry.parts)
      await this.deadline.within('waiting store', this.blobs.remove(partName(entry.id, part)));
  }

  /** Undefined for what is gone or is not in this format. A store that fails throws. */
  async #read<Stored>(name: string, format: string): Promise<Stored | undefined> {
    const bytes = await this.deadline.within('waiting store', this.blobs.get(name));
    try {
      const stored = bytes && parseUtf8<Stored & { '@format': string }>(bytes);
      return stored?.['@format'] === format ? stored : undefined;
    } catch {
      return undefined;
    }
  }
}
