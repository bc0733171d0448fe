const RENEWED_AFTER = 256;

/**
 * A map of what is open just now, whose entries come and go by the thousand. V8 keeps an old Map's storage among the
 * old objects, where what was deleted from it outlives every minor collection, so this one is renewed now and then.
 */
export class OpenTable<Key, Value> {
  private entries: Map<Key, Value>;
  private added = 0;

  constructor(entries?: Iterable<[Key, Value]>) {
    this.entries = new Map(entries);
  }

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    if (++this.added > RENEWED_AFTER + this.size) {
      this.entries = new Map(this.entries);
      this.added = 0;
    }
    this.entries.set(key, value);
  }

  delete(key: Key): void {
    this.entries.delete(key);
  }

  /** Oldest first. */
  values(): Value[] {
    return [...this.entries.values()];
  }
}
