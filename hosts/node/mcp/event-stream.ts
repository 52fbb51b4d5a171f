// Server-sent events, each of which holds one message.
import { type LineSink, Lines } from './lines.js';

const FIELD = /^(data|event|id|retry): ?/;
const LONGEST_FIELD = 'retry: '.length;

/** Where a stream stands, so that another can continue it. */
export interface Position {
  lastId?: string;
  retryMs?: number;
}

/** Gives the function that takes the stream's bytes. */
export function readEvents(maxBytes: number, sink: LineSink, position: Position): (chunk: Buffer) => void {
  let isMessage = true;
  const data = new Lines(maxBytes, {
    line: (bytes) => isMessage && sink.line(bytes),
    tooLong: (outline) => sink.tooLong(outline),
  });
  const lines = new Lines(maxBytes + LONGEST_FIELD, {
    tooLong: (outline) => sink.tooLong(outline),
    line(bytes) {
      if (bytes.length === 0) {
        data.endLine();
        isMessage = true;
      }
      const [label = '', field] = FIELD.exec(bytes.toString('latin1', 0, LONGEST_FIELD)) ?? [];
      const value = bytes.subarray(label.length);
      // JSON can break a line only between tokens, so its lines need nothing between them.
      if (field === 'data') data.add(value);
      else if (field === 'event') isMessage = value.toString() === 'message';
      else if (field === 'id') position.lastId = value.toString('latin1');
      else if (field === 'retry' && /^\d{1,7}$/.test(value.toString())) position.retryMs = Number(value);
    },
  });
  return (chunk) => lines.push(chunk);
}
