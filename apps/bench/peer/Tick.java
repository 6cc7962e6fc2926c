import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** One trade. The object is reused; `identity` is fresh for each tick and may be kept. */
final class Tick {
  static final byte BUY = 1;
  static final byte SELL = 2;
  static final int CONTENT_BYTES = 33;

  long timeUs;
  /** -1 when absent. */
  long seq;
  double price;
  double qty;
  byte side;
  /** The source's length in one byte, the source, then the event id. */
  byte[] identity;

  /** Reads schemas/tick.avsc. False for anything but a well-formed trade with an id, which is all that the workload has. */
  boolean decode(byte[] value) {
    try {
      ByteBuffer in = ByteBuffer.wrap(value, 5, value.length - 5).order(ByteOrder.LITTLE_ENDIAN);
      skip(in, (int) Avro.readLong(in));
      timeUs = Avro.readLong(in);
      int idLength = in.get() == 0 ? 0 : (int) Avro.readLong(in);
      int idAt = skip(in, idLength);
      int sourceLength = (int) Avro.readLong(in);
      int sourceAt = skip(in, sourceLength);
      seq = in.get() == 0 ? -1 : Avro.readLong(in);
      long kind = Avro.readLong(in);
      side = (byte) Avro.readLong(in);
      price = Avro.readOptionalDouble(in);
      qty = Avro.readOptionalDouble(in);
      identity = new byte[1 + sourceLength + idLength];
      identity[0] = (byte) sourceLength;
      System.arraycopy(value, sourceAt, identity, 1, sourceLength);
      System.arraycopy(value, idAt, identity, 1 + sourceLength, idLength);
      return value[0] == 0 && kind == 0 && idLength > 0 && sourceLength < 128 && timeUs >= 0
          && Math.abs(price) <= 1e18 && qty >= 0 && qty <= 1e18;
    } catch (RuntimeException malformed) {
      return false;
    }
  }

  private static int skip(ByteBuffer in, int length) {
    int at = in.position();
    in.position(at + length);
    return at;
  }

  int idAt() {
    return 1 + identity[0];
  }

  byte[] source() {
    return Arrays.copyOfRange(identity, 1, idAt());
  }

  boolean isFrom(byte[] source) {
    return Arrays.equals(identity, 1, idAt(), source, 0, source.length);
  }

  boolean hasContentOf(Tick other) {
    return timeUs == other.timeUs && price == other.price && qty == other.qty && side == other.side;
  }

  ByteBuffer writeContent(ByteBuffer out) {
    return out.putLong(timeUs).putLong(seq).putDouble(price).putDouble(qty).put(side);
  }

  void readContent(ByteBuffer in) {
    timeUs = in.getLong();
    seq = in.getLong();
    price = in.getDouble();
    qty = in.getDouble();
    side = in.get();
  }
}
