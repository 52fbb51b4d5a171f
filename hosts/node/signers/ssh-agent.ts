// Signs with an Ed25519 key that an SSH agent holds, perhaps on another machine or in a token. For this key type the
// agent's signature is plain Ed25519 over the bytes given. The wire format is that of draft-ietf-sshm-ssh-agent.
import { connect } from 'node:net';
import { ForewritError } from '../../portable/errors.js';
import type { Signer } from '../../portable/signer.js';

const REQUEST_IDENTITIES = 11;
const IDENTITIES_ANSWER = 12;
const SIGN_REQUEST = 13;
const SIGN_RESPONSE = 14;
const MAX_MESSAGE_BYTES = 256 << 10;
const DEFAULT_TIMEOUT_MS = 5000;
const KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;

export interface AgentSigner extends Signer {
  /** What the agent calls the key. */
  readonly comment: string;
}

/** A signer for each Ed25519 key that the agent at `socket` holds now. */
export async function sshAgentSigners(socket: string, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<AgentSigner[]> {
  const answer = await ask(socket, Buffer.of(REQUEST_IDENTITIES), timeoutMs);
  const fields = answer[0] === IDENTITIES_ANSWER && answer.length >= 5 && unframeAll(answer.subarray(5));
  if (!fields) throw failed(socket, 'its list of keys cannot be read');
  return fields.flatMap((blob, index) => {
    const key = index % 2 === 0 && ed25519Part(blob, KEY_BYTES);
    if (!key) return [];
    const publicKey = key.toString('hex');
    const sign = async (message: Uint8Array): Promise<Uint8Array> => {
      const request = Buffer.concat([Buffer.of(SIGN_REQUEST), frame(blob), frame(message), Buffer.alloc(4)]);
      const response = await ask(socket, request, timeoutMs);
      const [signed] = (response[0] === SIGN_RESPONSE && unframeAll(response.subarray(1))) || [];
      const signature = signed && ed25519Part(signed, SIGNATURE_BYTES);
      if (signature) return new Uint8Array(signature);
      throw failed(socket, `it would not sign with ${publicKey}. Unlock it, or load the key with ssh-add`);
    };
    return [{ publicKey, comment: fields[index + 1]?.toString() ?? '', sign }];
  });
}

/** The key in a line of an OpenSSH `.pub` file, in hexadecimal. Undefined unless it is an Ed25519 key. */
export function parseSshPublicKey(line: string): string | undefined {
  const [type, encoded = ''] = line.trim().split(/\s+/);
  return type === 'ssh-ed25519' ? ed25519Part(Buffer.from(encoded, 'base64'), KEY_BYTES)?.toString('hex') : undefined;
}

/** Each request has a connection of its own, so an agent that is started again is simply found again. */
function ask(socket: string, request: Buffer, timeoutMs: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let received = Buffer.alloc(0);
    const connection = connect({ path: socket });
    const fail = (why: string): void => {
      reject(failed(socket, why));
      connection.destroy();
    };
    const timer = setTimeout(fail, timeoutMs, `it did not answer within ${timeoutMs} ms`);
    connection.on('error', (error: NodeJS.ErrnoException) => fail(`${error.code}. Start it, or correct the path`));
    connection.on('close', () => {
      clearTimeout(timer);
      fail('it closed the connection');
    });
    connection.on('data', (chunk: Buffer) => {
      received = Buffer.concat([received, chunk]);
      const length = received.length >= 4 ? received.readUInt32BE() : 0;
      if (length > MAX_MESSAGE_BYTES) return fail('what answers there is not an SSH agent');
      if (received.length < 4 + length) return;
      resolve(received.subarray(4, 4 + length));
      connection.destroy();
    });
    connection.write(frame(request));
  });
}

function frame(bytes: Uint8Array): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** Undefined unless the bytes are exactly a run of fields, each after its length. */
function unframeAll(bytes: Buffer): Buffer[] | undefined {
  const fields: Buffer[] = [];
  for (let at = 0; at < bytes.length;) {
    const end = at + 4 <= bytes.length ? at + 4 + bytes.readUInt32BE(at) : Number.POSITIVE_INFINITY;
    if (end > bytes.length) return undefined;
    fields.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return fields;
}

/** A key and a signature have one shape: the name of the type, then the bytes. */
function ed25519Part(blob: Buffer, length: number): Buffer | undefined {
  const [type, part, extra] = unframeAll(blob) ?? [];
  return type?.toString() === 'ssh-ed25519' && part?.length === length && !extra ? part : undefined;
}

const failed = (socket: string, why: string): Error =>
  new ForewritError('SIGNER-UNAVAILABLE', `the SSH agent at ${socket} cannot be used: ${why}`);
