package dev.millrace.partition.leader;

import dev.millrace.bus.Loop;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs the log appends of one verticle's leaders together, at the end of the loop turn. So each
 * partition gets one write a turn, and the responses to all of them leave together.
 */
public final class AppendScheduler {
  private final Loop loop;
  private List<Runnable> scheduled = new ArrayList<>();

  public AppendScheduler(Loop loop) {
    this.loop = loop;
  }

  void schedule(Runnable append) {
    if (scheduled.isEmpty()) {
      loop.endOfTurn(this::runScheduled);
    }
    scheduled.add(append);
  }

  private void runScheduled() {
    List<Runnable> appends = scheduled;
    scheduled = new ArrayList<>();
    appends.forEach(Runnable::run);
  }
}
