import java.util.ArrayList;

/** A symbol's clock, windows and sequences. All of it follows from its remembered ticks, so only those are stored. */
final class SymbolState {
  final byte[] symbol;
  final History history;
  final Windows windows = new Windows();
  long clockUs = -1;
  private final ArrayList<Sequence> sequences = new ArrayList<>();
  private final long horizonUs;

  SymbolState(byte[] symbol, History history, long horizonUs) {
    this.symbol = symbol;
    this.history = history;
    this.horizonUs = horizonUs;
  }

  void apply(Tick tick, Sequence.Listener listener) {
    clockUs = Math.max(clockUs, tick.timeUs);
    windows.add(tick, clockUs);
    if (tick.seq >= 0) sequenceOf(tick).observe(tick, clockUs, horizonUs, listener);
    for (int i = 0; i < sequences.size(); i++) sequences.get(i).reportDue(clockUs, horizonUs, listener);
  }

  void expire() {
    history.forgetBefore(Math.min(clockUs - horizonUs, windows.oldestNeededUs()));
  }

  private Sequence sequenceOf(Tick tick) {
    for (int i = 0; i < sequences.size(); i++) {
      if (tick.isFrom(sequences.get(i).source)) return sequences.get(i);
    }
    sequences.add(new Sequence(tick.source()));
    return sequences.get(sequences.size() - 1);
  }
}
