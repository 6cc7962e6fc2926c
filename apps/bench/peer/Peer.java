import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;

/**
 * The benchmark's Kafka Streams application. Its argument is a properties file: the keys under
 * `peer.` are its own, and the rest go to Kafka Streams.
 */
public final class Peer {
  public static void main(String[] arguments) throws IOException {
    Properties settings = new Properties();
    try (Reader file = Files.newBufferedReader(Path.of(arguments[0]))) {
      settings.load(file);
    }
    KafkaStreams streams = new KafkaStreams(topology(settings), settings);
    streams.setUncaughtExceptionHandler(failure -> {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
      return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
    });
    Runtime.getRuntime().addShutdownHook(new Thread(
        () -> streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP))));
    streams.start();
  }

  private static Topology topology(Properties settings) {
    long horizonUs = Long.parseLong(settings.getProperty("peer.horizon.us"));
    int chunkTicks = Integer.parseInt(settings.getProperty("peer.chunk.ticks"));
    BiFunction<KeyValueStore<Bytes, byte[]>, byte[], History> histories =
        settings.getProperty("peer.layout").equals("journal")
            ? (store, symbol) -> new JournalHistory(store, symbol, chunkTicks)
            : KeyedHistory::new;

    Topology topology = new Topology()
        .addSource("input", settings.getProperty("peer.topic.input"))
        .addProcessor("sieve", () -> new TickProcessor(histories, new Outputs(settings), horizonUs), "input")
        .addStateStore(store(settings), "sieve");
    for (String output : List.of("clean", "features", "events", "rejected")) {
      topology.addSink(output, settings.getProperty("peer.topic." + output), "sieve");
    }
    return topology;
  }

  private static StoreBuilder<KeyValueStore<Bytes, byte[]>> store(Properties settings) {
    StoreBuilder<KeyValueStore<Bytes, byte[]>> store = Stores.keyValueStoreBuilder(
        settings.getProperty("peer.store").equals("rocksdb")
            ? Stores.persistentKeyValueStore(TickProcessor.STORE)
            : Stores.inMemoryKeyValueStore(TickProcessor.STORE),
        Serdes.Bytes(),
        Serdes.ByteArray());
    return settings.getProperty("statestore.cache.max.bytes").equals("0") ? store : store.withCachingEnabled();
  }
}
