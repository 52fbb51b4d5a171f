import { grouped } from '../../portable/counted.js';
import type { Lease } from '../../portable/payloads.js';
import { parseDuration } from '../duration.js';
import { DATE_FORMS, formatTime, LATEST_TIME, parseDate } from './dates.js';
import { LIMITS } from './limits.js';
import type { Declared } from './manifest.js';
import { checkBrackets, textsAt } from './names.js';
import type { Place } from './place.js';

function readExpiry(place: Place, now: number): number | undefined {
  const text = String(place.value);
  const duration = parseDuration(text);
  const expires = duration === undefined ? parseDate(text, 'last') : now + duration;
  if (expires === undefined) return place.reject(`Write a duration such as 12h or 90d, ${DATE_FORMS}.`);
  if (expires > LATEST_TIME) return place.reject('Choose a time before the year 10000.');
  if (expires > now) return expires;
  return place.report(`${place.owner} expired at ${formatTime(expires)}.`, 'Give it a later time, or remove it.');
}

function readSubjects(place: Place): string[] {
  checkBrackets(place);
  for (const subject of place.items()) {
    if (subject.value === '*') subject.reject('There are no wildcards: leave subjects out to allow every subject.');
    if (Buffer.byteLength(String(subject.value)) > LIMITS.subjectBytes) {
      const message = `${place.owner} has a subject longer than ${grouped(LIMITS.subjectBytes)} bytes.`;
      subject.report(message, 'Use a shorter identifier.');
    }
  }
  return textsAt(place);
}

export function compileLeases(
  section: Place,
  declared: Declared,
  now: number,
  revoked: Set<string>,
): Record<string, Lease> {
  const leases = section.compileEntries((place, name): Lease => {
    if (revoked.has(name)) {
      place.reportKey(`${place.owner} was revoked, and its name cannot be used again.`, 'Rename it, or remove it.');
    }
    const subjects = readSubjects(place.at('subjects'));
    return {
      agents: textsAt(place.at('agents')),
      ...(subjects.length > 0 && { subjects }),
      operations: declared.operations.readAll(place.at('operations')),
      expires: readExpiry(place.at('expires'), now) ?? now,
    };
  });
  return Object.fromEntries(leases);
}
