package dev.millrace.bus;

import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * A verticle's event loop: its thread, clocks, timers, workers and messages. Logic that uses
 * nothing else can run in a seeded simulation, which supplies its own.
 */
public interface Loop {
  /** Wall-clock time, for what is stored or shown. */
  long nowMs();

  /** Monotonic time, for timeouts. It may be read from any thread. */
  long monotonicMs();

  /** Fast, and not for secrets. */
  long randomLong();

  /** For ids that must not collide or be guessed. */
  UUID randomUuid();

  /** Runs the task once the sockets and messages that are ready now have been handled. */
  void endOfTurn(Runnable task);

  /** Runs the task on this loop. It may be called from any thread. */
  void execute(Runnable task);

  /** Returns an id for {@link #cancel}. */
  long after(long delayMs, Runnable task);

  /** Returns an id for {@link #cancel}. It also ends with the verticle. */
  long every(long periodMs, Runnable task);

  void cancel(long timer);

  /** For work that waits on a disk. */
  Workers diskWorkers();

  /** For the write-ahead log's fsyncs, which must not wait for a free thread. */
  default Workers walWorkers() {
    return diskWorkers();
  }

  /** For work that needs a core, or much memory, for long: decompressing, compiling, encoding. */
  Workers computeWorkers();

  /** For long computing that live traffic must not have to wait behind, such as a replay. */
  Workers backgroundWorkers();

  /** Within a node, envelopes arrive once and in order. Between nodes, neither is promised. */
  void send(Address to, Envelope envelope);

  Future<Void> listen(Address self, Consumer<Envelope> receiver);
}
