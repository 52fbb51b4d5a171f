import { ANSWER_OPTIONS, answer } from '../answering.js';
import { defineCommand } from '../command.js';

export const command = defineCommand({
  usage: ['ID [--key FILE]'],
  about: 'Signs a refusal of a waiting request. The same call is then denied for an hour.',
  options: ANSWER_OPTIONS,
  maxPositionals: 1,
  examples: ['forewrit reject 3f9a1c07'],
  run: async (invocation) => answer(invocation, 'reject'),
});
