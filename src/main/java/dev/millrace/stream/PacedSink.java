package dev.millrace.stream;

import dev.millrace.broker.ByteRate;
import dev.millrace.broker.Throttle;
import dev.millrace.bus.Loop;
import dev.millrace.model.Principal;

/** Charges a subscription's records to its user's rate, and has no room while that is spent. */
final class PacedSink implements Sink {
  private final Sink sink;
  private final Principal who;
  private final ByteRate rate;
  private final Loop loop;
  private final Throttle throttle;
  private Runnable resume = () -> {};

  PacedSink(Sink sink, Principal who, ByteRate rate, Loop loop) {
    this.sink = sink;
    this.who = who;
    this.rate = rate;
    this.loop = loop;
    throttle = new Throttle(loop, () -> resume.run());
  }

  void onPaid(Runnable action) {
    resume = action;
  }

  @Override
  public int room() {
    return throttle.holds(who, rate) ? 0 : sink.room();
  }

  @Override
  public void records(int partition, Rendering rendering, int first, int count, long next) {
    rate.charge(who, rendering.end(first + count - 1) - rendering.start(first), loop);
    sink.records(partition, rendering, first, count, next);
  }

  @Override
  public void progress(int partition, long next) {
    sink.progress(partition, next);
  }

  @Override
  public void gap(int partition, long from, long to) {
    sink.gap(partition, from, to);
  }

  @Override
  public void ended(Throwable why) {
    sink.ended(why);
  }
}
