import { ANSWER_OPTIONS, answer } from '../answering.js';
import { defineCommand } from '../command.js';

export const command = defineCommand({
  usage: ['ID [--yes] [--key FILE]'],
  about:
    'Shows a waiting request with its exact arguments, and signs an override that lets it run once.\nThe first 8 characters of its id are enough.',
  options: ANSWER_OPTIONS,
  maxPositionals: 1,
  examples: ['forewrit approve 3f9a1c07'],
  run: async (invocation) => answer(invocation, 'approve'),
});
