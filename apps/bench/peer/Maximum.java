import java.util.Arrays;

/** A sliding maximum that takes late values. Times rise and values fall from head to tail. */
final class Maximum {
  private long[] timesUs = new long[16];
  private double[] values = new double[16];
  private int head;
  private int tail;

  void add(long timeUs, double value) {
    if (tail == values.length) makeRoom();
    int later = tail;
    while (later > head && timesUs[later - 1] > timeUs) later--;
    if (later < tail && values[later] >= value) return;
    int at = later;
    while (at > head && values[at - 1] <= value) at--;
    System.arraycopy(timesUs, later, timesUs, at + 1, tail - later);
    System.arraycopy(values, later, values, at + 1, tail - later);
    tail += at + 1 - later;
    timesUs[at] = timeUs;
    values[at] = value;
  }

  double since(long fromUs) {
    while (head < tail && timesUs[head] < fromUs) head++;
    return head < tail ? values[head] : Double.NaN;
  }

  private void makeRoom() {
    int end = head + Math.max(16, 2 * (tail - head));
    timesUs = Arrays.copyOfRange(timesUs, head, end);
    values = Arrays.copyOfRange(values, head, end);
    tail -= head;
    head = 0;
  }
}
