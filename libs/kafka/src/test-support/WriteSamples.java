import java.util.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

/** Writes the same records to partitions 0 to 3, one codec each, with an aborted transaction in the middle. */
public class WriteSamples {
  public static void main(String[] args) {
    var codecs = List.of("gzip", "snappy", "lz4", "zstd");
    for (var codec : codecs) {
      Map<String, Object> config = Map.of("bootstrap.servers", args[0], "compression.type", codec,
          "transactional.id", args[1] + codec, "batch.size", 500000, "linger.ms", 1000, "retry.backoff.ms", 5);
      try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
        producer.initTransactions();
        for (int round = 0; round < 3; round++) {
          producer.beginTransaction();
          for (int index = 0; index < 1500; index++) {
            var value = index == 7 ? null : (round + "-" + index + " ").repeat(15);
            var record = new ProducerRecord<>(args[1], codecs.indexOf(codec), 1700000000000L - index, "k" + index, value);
            record.headers().add("h", new byte[] {0, 44});
            producer.send(record);
          }
          producer.flush();
          if (round == 1) producer.abortTransaction();
          else producer.commitTransaction();
        }
      }
    }
  }
}
