/** An open-addressing table from a hash to places, with no object for an entry, so the collector has nothing to trace. */
final class PlaceTable {
  private long[] slots = new long[256];
  private int size;

  /** The slot of the first entry with this hash, or -1. */
  int first(int hash) {
    return scan(hash, home(hash));
  }

  int next(int hash, int slot) {
    return scan(hash, after(slot));
  }

  int place(int slot) {
    return (int) slots[slot];
  }

  /** The hash must not be 0. */
  void add(int hash, int place) {
    if (4 * ++size > 3 * slots.length) {
      long[] old = slots;
      slots = new long[2 * old.length];
      for (long entry : old) if (entry != 0) put(entry);
    }
    put((long) hash << 32 | (place & 0xffffffffL));
  }

  /** Moves later entries back, so that none is cut off from its home by the hole. */
  void remove(int hole) {
    int mask = slots.length - 1;
    for (int slot = after(hole); slots[slot] != 0; slot = after(slot)) {
      if (((slot - home(hashAt(slot))) & mask) < ((slot - hole) & mask)) continue;
      slots[hole] = slots[slot];
      hole = slot;
    }
    slots[hole] = 0;
    size--;
  }

  private void put(long entry) {
    int slot = home((int) (entry >>> 32));
    while (slots[slot] != 0) slot = after(slot);
    slots[slot] = entry;
  }

  private int scan(int hash, int slot) {
    for (; slots[slot] != 0; slot = after(slot)) if (hashAt(slot) == hash) return slot;
    return -1;
  }

  private int hashAt(int slot) {
    return (int) (slots[slot] >>> 32);
  }

  private int home(int hash) {
    return (hash >>> 1) & (slots.length - 1);
  }

  private int after(int slot) {
    return (slot + 1) & (slots.length - 1);
  }
}
