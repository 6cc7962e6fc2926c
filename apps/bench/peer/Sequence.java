import java.util.ArrayList;
import java.util.Map;
import java.util.TreeMap;

/** The sequence numbers of one symbol and source. */
final class Sequence {
  enum Event { GAP, GAP_FILLED, SEQUENCE_RESET }

  interface Listener {
    /** `toSeq` matters only for a gap. */
    void report(Event event, byte[] source, long fromSeq, long toSeq);
  }

  private record Gap(long from, long to, long skippedAtUs) {}

  private static final long GRACE_US = 1_000_000;
  private static final long WINDOW = 4096;

  final byte[] source;
  /** Not reported yet, in rising order. */
  private final ArrayList<Gap> open = new ArrayList<>();
  private final TreeMap<Long, Gap> reported = new TreeMap<>();
  private long highest = -1;
  private long highestUs;
  private long resetUs = Long.MIN_VALUE;

  Sequence(byte[] source) {
    this.source = source;
  }

  void observe(Tick tick, long clockUs, long horizonUs, Listener listener) {
    if (tick.timeUs < resetUs) return;
    if (tick.seq > highest) {
      if (highest >= 0 && tick.seq > highest + 1) open.add(new Gap(highest + 1, tick.seq - 1, clockUs));
    } else if (fillOpen(tick.seq)) {
      return;
    } else if (fillReported(tick.seq, clockUs - horizonUs)) {
      listener.report(Event.GAP_FILLED, source, tick.seq, 0);
      return;
    } else if (tick.seq < highest && tick.timeUs >= highestUs + GRACE_US) {
      while (!open.isEmpty()) reportFirst(listener);
      reported.clear();
      resetUs = tick.timeUs;
      listener.report(Event.SEQUENCE_RESET, source, tick.seq, 0);
    } else {
      return;
    }
    highest = tick.seq;
    highestUs = tick.timeUs;
  }

  void reportDue(long clockUs, long horizonUs, Listener listener) {
    while (!open.isEmpty() && (clockUs > open.get(0).skippedAtUs + GRACE_US || highest - open.get(0).to >= WINDOW)) {
      while (!reported.isEmpty() && reported.firstEntry().getValue().skippedAtUs < clockUs - horizonUs) reported.pollFirstEntry();
      reportFirst(listener);
    }
  }

  private void reportFirst(Listener listener) {
    Gap gap = open.remove(0);
    reported.put(gap.from, gap);
    listener.report(Event.GAP, source, gap.from, gap.to);
  }

  private boolean fillOpen(long seq) {
    int at = open.size() - 1;
    while (at >= 0 && open.get(at).from > seq) at--;
    if (at < 0 || open.get(at).to < seq) return false;
    Gap gap = open.remove(at);
    if (seq < gap.to) open.add(at, new Gap(seq + 1, gap.to, gap.skippedAtUs));
    if (seq > gap.from) open.add(at, new Gap(gap.from, seq - 1, gap.skippedAtUs));
    return true;
  }

  private boolean fillReported(long seq, long forgottenBeforeUs) {
    Map.Entry<Long, Gap> entry = reported.floorEntry(seq);
    if (entry == null || entry.getValue().to < seq || entry.getValue().skippedAtUs < forgottenBeforeUs) return false;
    Gap gap = reported.remove(entry.getKey());
    if (seq < gap.to) reported.put(seq + 1, new Gap(seq + 1, gap.to, gap.skippedAtUs));
    if (seq > gap.from) reported.put(gap.from, new Gap(gap.from, seq - 1, gap.skippedAtUs));
    return true;
  }
}
