const MAX_CACHED_KEYS = 256;

/** Remembers what `derive` gave for the most recently added public keys. `derive` gets a copy that it may keep. */
export function cachedByKey<Value>(derive: (key: Uint8Array<ArrayBuffer>) => Value): (key: Uint8Array) => Value {
  type Entry = { key: Uint8Array; value: Value };
  const entries = new Map<string, Entry>();
  let last: Entry | undefined;
  return (key) => {
    if (last && sameKey(last.key, key)) return last.value;
    // Spreading a typed array would run its iterator, which is slow until the code is hot.
    const name = Reflect.apply(String.fromCharCode, undefined, key);
    last = entries.get(name);
    if (!last) {
      const copy = new Uint8Array(key);
      last = { key: copy, value: derive(copy) };
      if (entries.size === MAX_CACHED_KEYS) entries.delete(entries.keys().next().value as string);
      entries.set(name, last);
    }
    return last.value;
  };
}

function sameKey(left: Uint8Array, right: Uint8Array): boolean {
  for (let i = 0; i < left.length; i++) if (left[i] !== right[i]) return false;
  return left.length === right.length;
}
