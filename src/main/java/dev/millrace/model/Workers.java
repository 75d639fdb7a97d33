package dev.millrace.model;

import io.vertx.core.Future;
import java.util.concurrent.Callable;

/** Runs blocking work off the event loop. */
public interface Workers {
  /** Jobs may run concurrently. The future completes on the calling loop. */
  <T> Future<T> run(Callable<T> job);
}
