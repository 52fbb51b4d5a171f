/** Something that the caller can put right. The message names the cause and the next step. */
export class ForewritError extends Error {
  override readonly name: string = 'ForewritError';

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
