package dev.millrace.log;

import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;

/** Disk work that has no result. */
interface Blocking {
  void run() throws IOException;

  static Future<Void> run(Workers workers, Blocking job) {
    return workers
        .run(
            () -> {
              job.run();
              return job;
            })
        .mapEmpty();
  }
}
