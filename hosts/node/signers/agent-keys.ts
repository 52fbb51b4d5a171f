import { type AgentSigner, sshAgentSigners } from './ssh-agent.js';

const RELIST_AFTER_MS = 250;

/** The keys of an SSH agent, for a keyring, which cannot wait for an answer. */
export class AgentKeys {
  #listedAt = Number.NEGATIVE_INFINITY;

  private constructor(
    readonly socket: string,
    private readonly timeoutMs: number,
    public signers: AgentSigner[],
  ) {}

  /** Throws if the agent cannot be reached: a key that is only out of reach must not be taken for lost. */
  static async open(socket: string, timeoutMs: number): Promise<AgentKeys> {
    return new AgentKeys(socket, timeoutMs, await sshAgentSigners(socket, timeoutMs));
  }

  /** After a miss the agent is asked again, so a key that was loaded since is found by a later commit. */
  find(key: string): AgentSigner | undefined {
    const signer = this.signers.find(({ publicKey }) => publicKey === key);
    if (!signer && performance.now() > this.#listedAt + RELIST_AFTER_MS) void this.#relist();
    return signer;
  }

  async #relist(): Promise<void> {
    this.#listedAt = Number.POSITIVE_INFINITY;
    this.signers = await sshAgentSigners(this.socket, this.timeoutMs).catch(() => this.signers);
    this.#listedAt = performance.now();
  }
}
