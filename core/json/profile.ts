export const enum Profile {
  /** RFC 8785: keys sort by UTF-16 code unit, and every number is a double. */
  Jcs,
  /** Python's compact, sorted `json.dumps`: keys sort by code point, and integers of any size keep their digits. */
  Dispatch,
}
