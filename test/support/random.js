/** A seeded generator (Weyl sequence with an integer mixer), so that a failing run can be repeated. */
export function seeded(seed) {
  let state = seed >>> 0;
  const uint32 = () => {
    state = (state + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (mixed ^ (mixed >>> 16)) >>> 0;
  };
  const below = (bound) => uint32() % bound;
  return {
    uint32,
    below,
    chance: (probability) => uint32() < probability * 2 ** 32,
    pick: (items) => items[below(items.length)],
    bytes: (length) => Uint8Array.from({ length }, () => uint32()),
  };
}
