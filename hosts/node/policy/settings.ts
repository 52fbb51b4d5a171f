import type { Settings } from '../../portable/payloads.js';
import { parseDuration } from '../duration.js';
import { LIMITS, MIB } from './limits.js';
import type { Place } from './place.js';

function readRetention(place: Place): number | undefined {
  if (place.value === undefined || place.isFaulty) return undefined;
  const fix = 'Write a duration such as 12h or 90d, or leave retain out to keep cases.';
  return parseDuration(String(place.value)) || place.reject(fix);
}

function readSegmentBytes(place: Place): number | undefined {
  if (place.value === undefined || place.isFaulty) return undefined;
  const [, count, unit] = /^(\d+) ?(KiB|MiB)?$/.exec(String(place.value)) ?? [];
  const bytes = Number(count) * (unit === 'MiB' ? MIB : unit === 'KiB' ? 1024 : 1);
  const fits = bytes >= LIMITS.smallestSegmentBytes && bytes <= LIMITS.largestSegmentBytes;
  return fits ? bytes : place.reject('Write a whole number of KiB or MiB, from 1KiB to 16MiB.');
}

export const compileSettings = (root: Place): Settings => ({
  wholeArguments: root.at('cases').at('arguments').value === 'whole',
  caseRetention: readRetention(root.at('cases').at('retain')) ?? null,
  segmentBytes: readSegmentBytes(root.at('log').at('segment')) ?? LIMITS.largestSegmentBytes,
});
