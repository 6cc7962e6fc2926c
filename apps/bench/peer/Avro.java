import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Avro primitives in the Confluent wire format. Going without a generic record spares an object a field. */
final class Avro {
  private final ByteBuffer out = ByteBuffer.allocate(1 << 21).order(ByteOrder.LITTLE_ENDIAN);

  static long readLong(ByteBuffer in) {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = in.get();
      zigzag |= (long) (next & 0x7f) << shift;
      if (next >= 0) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
  }

  static double readOptionalDouble(ByteBuffer in) {
    return in.get() == 0 ? Double.NaN : in.getDouble();
  }

  Avro begin(int schemaId) {
    out.clear().put((byte) 0).putInt(Integer.reverseBytes(schemaId));
    return this;
  }

  Avro number(long value) {
    long zigzag = (value << 1) ^ (value >> 63);
    for (; (zigzag & ~0x7fL) != 0; zigzag >>>= 7) out.put((byte) (zigzag | 0x80));
    out.put((byte) zigzag);
    return this;
  }

  Avro bytes(byte[] value, int at, int length) {
    number(length);
    out.put(value, at, length);
    return this;
  }

  Avro bytes(byte[] value) {
    return bytes(value, 0, value.length);
  }

  Avro absent() {
    return number(0);
  }

  /** The second branch of a union with null. Its value comes next. */
  Avro present() {
    return number(1);
  }

  Avro real(double value) {
    out.putDouble(value);
    return this;
  }

  Avro optionalBytes(byte[] value) {
    return value == null ? absent() : present().bytes(value);
  }

  Avro optionalReal(double value) {
    return Double.isNaN(value) ? absent() : present().real(value);
  }

  byte[] end() {
    return Arrays.copyOf(out.array(), out.position());
  }
}
