/** A window's running totals. Each is a double and its rounding error, so that what leaves a window leaves no residue to speak of. */
final class Sums {
  private static final int NOTIONAL = 0;
  private static final int VOLUME = 2;
  private static final int BUY = 4;
  private static final int SELL = 6;

  private final double[] totals = new double[8];
  private final int[] tradesBySide = new int[3];
  int count;

  /** `sign` is 1 for a trade that enters and -1 for one that leaves. */
  void apply(int sign, double price, double qty, byte side) {
    count += sign;
    tradesBySide[side] += sign;
    add(NOTIONAL, sign * price * qty, count);
    add(VOLUME, sign * qty, count);
    if (side != 0) add(side == Tick.BUY ? BUY : SELL, sign * qty, tradesBySide[side]);
  }

  private void add(int at, double term, int termsLeft) {
    double sum = totals[at] + term;
    double taken = sum - totals[at];
    totals[at + 1] += (totals[at] - (sum - taken)) + (term - taken);
    totals[at] = sum;
    if (termsLeft == 0) totals[at] = totals[at + 1] = 0;
  }

  private double total(int at) {
    return totals[at] + totals[at + 1];
  }

  double notional() {
    return total(NOTIONAL);
  }

  /** NaN, which is written as null, for an empty window. */
  double vwap() {
    return total(NOTIONAL) / total(VOLUME);
  }

  double pressure() {
    return (total(BUY) - total(SELL)) / (total(BUY) + total(SELL));
  }
}
