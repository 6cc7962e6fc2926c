import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;

/** One symbol's accepted ticks, in a changelogged store whose keys start with the symbol's length and bytes. */
interface History {
  enum Match { NEW, DUPLICATE, CONFLICT }

  /** Remembers the tick, unless its identity is remembered with a time of `sinceUs` or later. */
  Match admit(Tick tick, long sinceUs);

  void forgetBefore(long timeUs);

  /** Takes the symbol's entries in key order, and replays their ticks in the order that they were accepted. */
  void restore(List<KeyValue<Bytes, byte[]>> entries, Consumer<Tick> replay);

  static ByteBuffer key(byte[] symbol, int restBytes) {
    return ByteBuffer.allocate(1 + symbol.length + restBytes).put((byte) symbol.length).put(symbol);
  }

  static byte[] symbolOf(Bytes key) {
    return Arrays.copyOfRange(key.get(), 1, 1 + key.get()[0]);
  }
}
