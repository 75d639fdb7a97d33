package dev.millrace.log.util;

import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;

/** Blocking disk work that has no result. */
public interface DiskTask {
  void run() throws IOException;

  static Future<Void> run(Workers workers, DiskTask job) {
    return workers
        .run(
            () -> {
              job.run();
              return job;
            })
        .mapEmpty();
  }
}
