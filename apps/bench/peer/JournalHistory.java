import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * Ticks in chunks of bytes on the heap, under a hash index, with the store as a journal that is read only to restore.
 * A processor has no hook before a commit, so the open chunk is put after every tick, and the
 * store's cache turns those puts into about one changelog record a chunk.
 *
 * <p>A tick in a chunk is its content, its identity's length in two bytes, and its identity.
 */
final class JournalHistory implements History {
  private static final int IDENTITY_AT = Tick.CONTENT_BYTES + 2;
  /** A tick's place is the low bits of its chunk's number, then this many bits of offset. */
  private static final int OFFSET_BITS = 12;

  private static final class Chunk {
    Bytes key;
    byte[] bytes = new byte[0];
    long newestUs;
  }

  private final KeyValueStore<Bytes, byte[]> store;
  private final byte[] symbol;
  private final int chunkTicks;
  private final PlaceTable index = new PlaceTable();
  private final Tick earlier = new Tick();
  /** A ring over the chunks numbered from `oldest` to before `next`. */
  private Chunk[] chunks = new Chunk[16];
  private long oldest;
  private long next;
  private int roomTicks;

  JournalHistory(KeyValueStore<Bytes, byte[]> store, byte[] symbol, int chunkTicks) {
    this.store = store;
    this.symbol = symbol;
    this.chunkTicks = chunkTicks;
  }

  @Override
  public Match admit(Tick tick, long sinceUs) {
    int hash = hash(tick.identity, 0, tick.identity.length);
    for (int slot = index.first(hash); slot >= 0; slot = index.next(hash, slot)) {
      byte[] bytes = chunk(index.place(slot) >>> OFFSET_BITS).bytes;
      int at = index.place(slot) & ((1 << OFFSET_BITS) - 1);
      if (!Arrays.equals(bytes, at + IDENTITY_AT, end(bytes, at), tick.identity, 0, tick.identity.length)) continue;
      earlier.readContent(ByteBuffer.wrap(bytes).position(at));
      if (earlier.timeUs >= sinceUs) return tick.hasContentOf(earlier) ? Match.DUPLICATE : Match.CONFLICT;
    }
    append(tick, hash);
    return Match.NEW;
  }

  private void append(Tick tick, int hash) {
    if (roomTicks == 0) {
      addChunk(Bytes.wrap(History.key(symbol, 8).putLong(next).array()));
      roomTicks = chunkTicks;
    }
    Chunk chunk = chunk(next - 1);
    int at = chunk.bytes.length;
    chunk.bytes = Arrays.copyOf(chunk.bytes, at + IDENTITY_AT + tick.identity.length);
    tick.writeContent(ByteBuffer.wrap(chunk.bytes).position(at)).putShort((short) tick.identity.length).put(tick.identity);
    chunk.newestUs = Math.max(chunk.newestUs, tick.timeUs);
    index.add(hash, place(next - 1, at));
    store.put(chunk.key, chunk.bytes);
    roomTicks = chunk.bytes.length < 1 << OFFSET_BITS ? roomTicks - 1 : 0;
  }

  @Override
  public void forgetBefore(long timeUs) {
    for (; next - oldest > 1 && chunk(oldest).newestUs < timeUs; oldest++) {
      byte[] bytes = chunk(oldest).bytes;
      for (int at = 0; at < bytes.length; at = end(bytes, at)) {
        int hash = hash(bytes, at + IDENTITY_AT, end(bytes, at));
        int slot = index.first(hash);
        while (index.place(slot) != place(oldest, at)) slot = index.next(hash, slot);
        index.remove(slot);
      }
      store.put(chunk(oldest).key, null);
      chunks[(int) oldest & (chunks.length - 1)] = null;
    }
  }

  @Override
  public void restore(List<KeyValue<Bytes, byte[]>> entries, Consumer<Tick> replay) {
    oldest = next = ByteBuffer.wrap(entries.get(0).key.get()).getLong(1 + symbol.length);
    for (KeyValue<Bytes, byte[]> entry : entries) {
      Chunk chunk = addChunk(entry.key);
      byte[] bytes = chunk.bytes = entry.value;
      for (int at = 0; at < bytes.length; at = end(bytes, at)) {
        earlier.readContent(ByteBuffer.wrap(bytes).position(at));
        earlier.identity = Arrays.copyOfRange(bytes, at + IDENTITY_AT, end(bytes, at));
        chunk.newestUs = Math.max(chunk.newestUs, earlier.timeUs);
        index.add(hash(earlier.identity, 0, earlier.identity.length), place(next - 1, at));
        replay.accept(earlier);
      }
    }
  }

  private Chunk addChunk(Bytes key) {
    if (next - oldest == chunks.length) {
      Chunk[] wider = new Chunk[2 * chunks.length];
      for (long number = oldest; number < next; number++) wider[(int) number & (wider.length - 1)] = chunk(number);
      chunks = wider;
    }
    Chunk chunk = chunks[(int) next++ & (chunks.length - 1)] = new Chunk();
    chunk.key = key;
    return chunk;
  }

  private Chunk chunk(long number) {
    return chunks[(int) number & (chunks.length - 1)];
  }

  private static int place(long number, int at) {
    return (int) number << OFFSET_BITS | at;
  }

  private static int end(byte[] bytes, int at) {
    return at + IDENTITY_AT + ((bytes[at + IDENTITY_AT - 2] & 0xff) << 8 | bytes[at + IDENTITY_AT - 1] & 0xff);
  }

  private static int hash(byte[] bytes, int from, int to) {
    int hash = 0;
    for (int at = from; at < to; at++) hash = 31 * hash + bytes[at];
    hash *= 0x9e3779b1;
    return (hash ^ hash >>> 15) | 1;
  }
}
