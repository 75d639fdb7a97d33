package dev.millrace.bus;

/** A task that runs once at the end of a loop turn, however often it was asked for in that turn. */
public final class EndOfTurnTask {
  private final Loop loop;
  private final Runnable task;
  private boolean isDue;
  private boolean isRunning;

  public EndOfTurnTask(Loop loop, Runnable task) {
    this.loop = loop;
    this.task = task;
  }

  /** A call from the task itself runs it again, after all else that it has scheduled. */
  public void schedule() {
    if (!isDue && !isRunning) {
      loop.endOfTurn(this::run);
    }
    isDue = true;
  }

  private void run() {
    isDue = false;
    isRunning = true;
    try {
      task.run();
    } finally {
      isRunning = false;
      if (isDue) {
        loop.endOfTurn(this::run);
      }
    }
  }
}
