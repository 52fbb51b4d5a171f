export const MIB = 1024 * 1024;

export const LIMITS = {
  fileBytes: 4 * MIB,
  /** A signed artifact may take 4 MiB, of which its envelope needs a little. */
  payloadBytes: 4 * MIB - 4096,
  operations: 1024,
  approvals: 16,
  leases: 4096,
  rules: 256,
  conditions: 64,
  values: 128,
  declaredTaints: 23,
  argumentDepth: 16,
  argumentNameLength: 512,
  subjectBytes: 1024,
  smallestSegmentBytes: 1024,
  largestSegmentBytes: 16 * MIB,
  problems: 50,
} as const;
