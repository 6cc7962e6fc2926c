import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Properties;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/** The values of the output topics, under the same schemas as ticksieve's. */
final class Outputs {
  private static final int CAUSE_TICK = 0;

  private final Avro avro = new Avro();
  private final int featuresSchema;
  private final int eventsSchema;
  private final int rejectedSchema;

  Outputs(Properties settings) {
    featuresSchema = Integer.parseInt(settings.getProperty("peer.schema.features"));
    eventsSchema = Integer.parseInt(settings.getProperty("peer.schema.events"));
    rejectedSchema = Integer.parseInt(settings.getProperty("peer.schema.rejected"));
  }

  byte[] features(SymbolState state, Tick tick, double[] features) {
    avro.begin(featuresSchema).bytes(state.symbol);
    avro.present().bytes(tick.identity, tick.idAt(), tick.identity.length - tick.idAt());
    avro.number(tick.timeUs).number(state.clockUs).number(CAUSE_TICK);
    for (double feature : features) avro.optionalReal(feature);
    return avro.end();
  }

  byte[] event(SymbolState state, Sequence.Event event, byte[] source, long fromSeq, long toSeq) {
    avro.begin(eventsSchema).bytes(utf8(event.name().toLowerCase(Locale.ROOT))).bytes(state.symbol);
    avro.number(state.clockUs).present().bytes(source);
    if (event == Sequence.Event.GAP) avro.present().number(fromSeq).present().number(toSeq).absent();
    else avro.absent().absent().present().number(fromSeq);
    return avro.absent().absent().absent().end();
  }

  byte[] rejected(String reason, RecordMetadata origin, Record<byte[], byte[]> record) {
    avro.begin(rejectedSchema).bytes(utf8(reason)).bytes(utf8(""));
    avro.bytes(utf8(origin.topic())).number(origin.partition()).number(origin.offset()).number(record.timestamp());
    avro.optionalBytes(record.key()).optionalBytes(record.value());
    for (Header header : record.headers()) avro.number(1).bytes(utf8(header.key())).optionalBytes(header.value());
    // The headers end, and the index is null.
    return avro.number(0).number(0).end();
  }

  private static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
