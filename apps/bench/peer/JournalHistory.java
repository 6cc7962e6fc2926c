import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * Identities in a hash map on the heap, with the store as a journal of chunks that is read only to restore.
 * A processor has no hook before a commit, so the open chunk is put after every tick, and the
 * store's cache turns those puts into about one changelog record a chunk.
 */
final class JournalHistory implements History {
  private static final class Seen {
    final byte[] identity;
    final int hash;
    final int fingerprint;
    final long timeUs;

    Seen(Tick tick) {
      identity = tick.identity;
      hash = Arrays.hashCode(identity);
      fingerprint = tick.fingerprint();
      timeUs = tick.timeUs;
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Seen seen && Arrays.equals(identity, seen.identity);
    }
  }

  private static final class Chunk {
    final Bytes key;
    final ArrayList<Seen> ticks;
    long newestUs;

    Chunk(Bytes key, int capacity) {
      this.key = key;
      ticks = new ArrayList<>(capacity);
    }

    void add(Seen seen) {
      ticks.add(seen);
      newestUs = Math.max(newestUs, seen.timeUs);
    }
  }

  private final KeyValueStore<Bytes, byte[]> store;
  private final byte[] symbol;
  private final int chunkTicks;
  private final HashMap<Seen, Seen> remembered = new HashMap<>();
  private final ArrayDeque<Chunk> chunks = new ArrayDeque<>();
  private long nextChunk;
  /** The last chunk's bytes, or null once it is full. */
  private byte[] open;

  JournalHistory(KeyValueStore<Bytes, byte[]> store, byte[] symbol, int chunkTicks) {
    this.store = store;
    this.symbol = symbol;
    this.chunkTicks = chunkTicks;
  }

  @Override
  public Match admit(Tick tick, long sinceUs) {
    Seen seen = new Seen(tick);
    Seen earlier = remembered.putIfAbsent(seen, seen);
    if (earlier != null) {
      if (earlier.timeUs >= sinceUs) {
        return earlier.timeUs == seen.timeUs && earlier.fingerprint == seen.fingerprint ? Match.DUPLICATE : Match.CONFLICT;
      }
      remembered.put(seen, seen);
    }
    append(tick, seen);
    return Match.NEW;
  }

  private void append(Tick tick, Seen seen) {
    if (open == null) {
      chunks.add(new Chunk(Bytes.wrap(History.key(symbol, 8).putLong(nextChunk++).array()), chunkTicks));
      open = new byte[0];
    }
    int at = open.length;
    open = Arrays.copyOf(open, at + Tick.CONTENT_BYTES + 2 + tick.identity.length);
    tick.writeContent(ByteBuffer.wrap(open).position(at)).putShort((short) tick.identity.length).put(tick.identity);
    Chunk chunk = chunks.getLast();
    chunk.add(seen);
    store.put(chunk.key, open);
    if (chunk.ticks.size() == chunkTicks) open = null;
  }

  @Override
  public void forgetBefore(long timeUs) {
    while (chunks.size() > 1 && chunks.peek().newestUs < timeUs) {
      Chunk chunk = chunks.poll();
      for (Seen seen : chunk.ticks) {
        Seen removed = remembered.remove(seen);
        if (removed != null && removed != seen) remembered.put(removed, removed);
      }
      store.put(chunk.key, null);
    }
  }

  @Override
  public void restore(List<KeyValue<Bytes, byte[]>> entries, Consumer<Tick> replay) {
    Tick tick = new Tick();
    for (KeyValue<Bytes, byte[]> entry : entries) {
      chunks.add(new Chunk(entry.key, chunkTicks));
      nextChunk = ByteBuffer.wrap(entry.key.get()).getLong(1 + symbol.length) + 1;
      for (ByteBuffer in = ByteBuffer.wrap(entry.value); in.hasRemaining(); ) {
        tick.readContent(in);
        tick.identity = new byte[in.getShort()];
        in.get(tick.identity);
        Seen seen = new Seen(tick);
        remembered.put(seen, seen);
        chunks.getLast().add(seen);
        replay.accept(tick);
      }
    }
  }
}
