import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueStore;

/** The usual layout: a store entry for each identity. Its value is the trade, so the windows need no store of their own. */
final class KeyedHistory implements History {
  private record Stored(Bytes key, long timeUs) {}

  private final KeyValueStore<Bytes, byte[]> store;
  private final byte[] symbol;
  /** In order of arrival, which spares expiry a scan of the store. */
  private final ArrayDeque<Stored> stored = new ArrayDeque<>();
  private final Tick earlier = new Tick();
  private long arrivals;
  private boolean idsReused;

  KeyedHistory(KeyValueStore<Bytes, byte[]> store, byte[] symbol) {
    this.store = store;
    this.symbol = symbol;
  }

  @Override
  public Match admit(Tick tick, long sinceUs) {
    Bytes key = Bytes.wrap(History.key(symbol, tick.identity.length).put(tick.identity).array());
    byte[] value = store.get(key);
    if (value != null) {
      earlier.readContent(ByteBuffer.wrap(value));
      if (earlier.timeUs >= sinceUs) {
        return tick.hasContentOf(earlier) ? Match.DUPLICATE : Match.CONFLICT;
      }
      idsReused = true;
    }
    store.put(key, tick.writeContent(ByteBuffer.allocate(Tick.CONTENT_BYTES + 8)).putLong(arrivals++).array());
    stored.add(new Stored(key, tick.timeUs));
    return Match.NEW;
  }

  @Override
  public void forgetBefore(long timeUs) {
    while (!stored.isEmpty() && stored.peek().timeUs < timeUs) {
      Stored oldest = stored.poll();
      // Putting null deletes without the read that `delete` makes.
      if (!idsReused || holds(oldest)) store.put(oldest.key, null);
    }
  }

  private boolean holds(Stored entry) {
    byte[] value = store.get(entry.key);
    return value != null && ByteBuffer.wrap(value).getLong() == entry.timeUs;
  }

  @Override
  public void restore(List<KeyValue<Bytes, byte[]>> entries, Consumer<Tick> replay) {
    entries.sort(Comparator.comparingLong(entry -> ByteBuffer.wrap(entry.value).getLong(Tick.CONTENT_BYTES)));
    for (KeyValue<Bytes, byte[]> entry : entries) {
      ByteBuffer value = ByteBuffer.wrap(entry.value);
      earlier.readContent(value);
      earlier.identity = Arrays.copyOfRange(entry.key.get(), 1 + symbol.length, entry.key.get().length);
      arrivals = value.getLong() + 1;
      stored.add(new Stored(entry.key, earlier.timeUs));
      replay.accept(earlier);
    }
  }
}
