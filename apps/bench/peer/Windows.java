import java.util.Arrays;

/** The 16 default features of one symbol: one time-ordered log of trades, and a cursor with running totals for each window. */
final class Windows {
  static final int FEATURES = 16;
  private static final long[] SPANS_US = {1_000_000, 10_000_000, 60_000_000};
  private static final int MINUTE = 2;
  private static final int RECENT = 3;
  private static final int RECENT_TRADES = 100;

  private long[] timesUs = new long[256];
  private double[] prices = new double[256];
  private double[] quantities = new double[256];
  private byte[] sides = new byte[256];
  private int size;
  private final int[] starts = new int[4];
  private final Sums[] sums = {new Sums(), new Sums(), new Sums(), new Sums()};
  private final Maximum high = new Maximum();
  private final Maximum negatedLow = new Maximum();

  void add(Tick tick, long clockUs) {
    for (int window = 0; window < RECENT; window++) {
      long fromUs = clockUs - SPANS_US[window];
      while (starts[window] < size && timesUs[starts[window]] < fromUs) evict(window);
    }
    if (tick.qty == 0) return;
    int at = insert(tick);
    for (int window = 0; window < RECENT; window++) admit(window, tick, tick.timeUs >= clockUs - SPANS_US[window]);
    admit(RECENT, tick, at >= starts[RECENT] && size - at <= RECENT_TRADES);
    if (sums[RECENT].count > RECENT_TRADES) evict(RECENT);
    high.add(tick.timeUs, tick.price);
    negatedLow.add(tick.timeUs, -tick.price);
  }

  /** No window holds a trade timed before this. */
  long oldestNeededUs() {
    return size < RECENT_TRADES ? Long.MIN_VALUE : timesUs[oldestStart()];
  }

  void read(long clockUs, double[] features) {
    for (int window = 0; window < RECENT; window++) {
      features[4 * window] = sums[window].notional();
      features[4 * window + 1] = sums[window].vwap();
      features[4 * window + 2] = sums[window].count;
      features[4 * window + 3] = sums[window].pressure();
    }
    features[12] = high.since(clockUs - SPANS_US[MINUTE]);
    features[13] = -negatedLow.since(clockUs - SPANS_US[MINUTE]);
    features[14] = sums[RECENT].pressure();
    features[15] = sums[RECENT].vwap();
  }

  private int oldestStart() {
    return Math.min(starts[MINUTE], starts[RECENT]);
  }

  private void admit(int window, Tick tick, boolean inside) {
    if (inside) sums[window].apply(1, tick.price, tick.qty, tick.side);
    else starts[window]++;
  }

  private void evict(int window) {
    int at = starts[window]++;
    sums[window].apply(-1, prices[at], quantities[at], sides[at]);
  }

  private int insert(Tick tick) {
    if (size == sides.length) makeRoom();
    int at = size;
    while (at > 0 && timesUs[at - 1] > tick.timeUs) at--;
    if (at < size) {
      System.arraycopy(timesUs, at, timesUs, at + 1, size - at);
      System.arraycopy(prices, at, prices, at + 1, size - at);
      System.arraycopy(quantities, at, quantities, at + 1, size - at);
      System.arraycopy(sides, at, sides, at + 1, size - at);
    }
    timesUs[at] = tick.timeUs;
    prices[at] = tick.price;
    quantities[at] = tick.qty;
    sides[at] = tick.side;
    size++;
    return at;
  }

  private void makeRoom() {
    int from = oldestStart();
    size -= from;
    int end = from + 256 + size + size / 2;
    timesUs = Arrays.copyOfRange(timesUs, from, end);
    prices = Arrays.copyOfRange(prices, from, end);
    quantities = Arrays.copyOfRange(quantities, from, end);
    sides = Arrays.copyOfRange(sides, from, end);
    for (int window = 0; window < starts.length; window++) starts[window] -= from;
  }
}
