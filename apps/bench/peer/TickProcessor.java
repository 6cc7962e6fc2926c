import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;

/** One partition's job: a verdict for each tick, then its clean record, its features and any sequence events. */
final class TickProcessor implements Processor<byte[], byte[], byte[], byte[]> {
  static final String STORE = "ticks";
  private static final long MAX_FUTURE_US = 5_000_000;
  private static final Sequence.Listener SILENT = (event, source, fromSeq, toSeq) -> {};

  private final BiFunction<KeyValueStore<Bytes, byte[]>, byte[], History> histories;
  private final Outputs outputs;
  private final long horizonUs;
  private final HashMap<Bytes, SymbolState> symbols = new HashMap<>();
  private final Tick tick = new Tick();
  private final double[] features = new double[Windows.FEATURES];
  private final Sequence.Listener events = this::report;
  private ProcessorContext<byte[], byte[]> context;
  private KeyValueStore<Bytes, byte[]> store;
  private Record<byte[], byte[]> record;
  private SymbolState state;

  TickProcessor(BiFunction<KeyValueStore<Bytes, byte[]>, byte[], History> histories, Outputs outputs, long horizonUs) {
    this.histories = histories;
    this.outputs = outputs;
    this.horizonUs = horizonUs;
  }

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    this.context = context;
    store = context.getStateStore(STORE);
    symbols.clear();
    try (KeyValueIterator<Bytes, byte[]> all = store.all()) {
      while (all.hasNext()) {
        SymbolState restored = stateOf(History.symbolOf(all.peekNextKey()));
        List<KeyValue<Bytes, byte[]>> entries = new ArrayList<>();
        while (all.hasNext() && stateOf(History.symbolOf(all.peekNextKey())) == restored) entries.add(all.next());
        restored.history.restore(entries, stored -> restored.apply(stored, SILENT));
      }
    }
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    this.record = record;
    if (record.key() == null || !tick.decode(record.value())) {
      reject("invalid");
      return;
    }
    state = stateOf(record.key());
    if (tick.timeUs > 1000 * Math.min(record.timestamp(), context.currentSystemTimeMs()) + MAX_FUTURE_US) {
      reject("future");
    } else if (tick.timeUs < state.clockUs - horizonUs) {
      reject("too_old");
    } else {
      History.Match match = state.history.admit(tick, Math.max(state.clockUs, tick.timeUs) - horizonUs);
      if (match == History.Match.NEW) accept();
      else if (match == History.Match.CONFLICT) reject("conflict");
    }
  }

  private void accept() {
    state.apply(tick, events);
    state.expire();
    state.windows.read(state.clockUs, features);
    context.forward(record, "clean");
    context.forward(record.withValue(outputs.features(state, tick, features)), "features");
  }

  private void report(Sequence.Event event, byte[] source, long fromSeq, long toSeq) {
    context.forward(record.withValue(outputs.event(state, event, source, fromSeq, toSeq)), "events");
  }

  private void reject(String reason) {
    context.forward(record.withValue(outputs.rejected(reason, context.recordMetadata().orElseThrow(), record)), "rejected");
  }

  private SymbolState stateOf(byte[] symbol) {
    Bytes key = Bytes.wrap(symbol);
    SymbolState found = symbols.get(key);
    if (found == null) symbols.put(key, found = new SymbolState(symbol, histories.apply(store, symbol), horizonUs));
    return found;
  }
}
