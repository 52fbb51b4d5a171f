/** Holds one Ed25519 key. It may be remote and slow; whatever it returns is checked before it is used. */
export interface Signer {
  /** 64 lower-case hexadecimal characters. */
  readonly publicKey: string;
  sign(message: Uint8Array): Uint8Array | Promise<Uint8Array>;
}
