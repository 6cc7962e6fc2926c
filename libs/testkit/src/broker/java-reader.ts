import { join } from 'node:path';
import { kafkaToolArguments } from './java';
import { cacheDir, writeCached } from './maven';

// Prints what kcat is asked to, with the headers in hexadecimal.
const SOURCE = String.raw`
import java.io.*;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

public class ReadCommitted {
  public static void main(String[] args) throws IOException {
    Map<String, Object> config = Map.of("bootstrap.servers", args[0], "isolation.level", "read_committed",
        "fetch.max.wait.ms", 10, "max.poll.records", 10000, "auto.offset.reset", "earliest");
    try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        var out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16)) {
      var partitions = consumer.partitionsFor(args[1]).stream()
          .filter(info -> args.length < 3 || info.partition() == Integer.parseInt(args[2]))
          .map(info -> new TopicPartition(args[1], info.partition())).toList();
      if (partitions.isEmpty()) throw new IOException("Unknown topic or partition");
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        for (var record : consumer.poll(Duration.ofMillis(50))) print(record, out);
      }
    }
  }

  static void print(ConsumerRecord<byte[], byte[]> record, OutputStream out) throws IOException {
    out.write((record.partition() + " " + record.offset() + " " + record.timestamp() + " "
        + record.serializedKeySize() + " " + record.serializedValueSize() + "\n").getBytes());
    if (record.key() != null) out.write(record.key());
    if (record.value() != null) out.write(record.value());
    var headers = new StringJoiner(",");
    for (var header : record.headers()) {
      headers.add(HexFormat.of().formatHex(header.key().getBytes("UTF-8")) + "="
          + (header.value() == null ? "NULL" : HexFormat.of().formatHex(header.value())));
    }
    out.write((headers + "\036\n").getBytes());
  }
}`;

export async function javaReaderArguments(
  brokers: string,
  topic: string,
  partition?: number,
): Promise<string[]> {
  const file = join(cacheDir(), 'ReadCommitted.java');
  await writeCached(file, SOURCE);
  return kafkaToolArguments(file, [brokers, topic, ...(partition === undefined ? [] : [String(partition)])]);
}
