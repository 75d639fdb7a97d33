package dev.millrace.partition;

import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.model.Workers;
import io.vertx.core.Future;

/** Hands the marks of one verticle's replicas to the node's {@link NodeProgress}, and stores it. */
final class ProgressRecorder {
  static final long PERIOD_MS = 1000;

  private final ReplicaManager replicas;
  private final NodeProgress progress;
  private final Workers diskWorkers;

  /** One verticle stores for all, so that more event loops do not mean more syncs. */
  private final boolean storesPeriodically;

  private Future<?> storing = Future.succeededFuture();

  ProgressRecorder(
      ReplicaManager replicas,
      NodeProgress progress,
      Workers diskWorkers,
      boolean storesPeriodically) {
    this.replicas = replicas;
    this.progress = progress;
    this.diskWorkers = diskWorkers;
    this.storesPeriodically = storesPeriodically;
  }

  /** Call once in a period. */
  void run() {
    collect();
    if (storesPeriodically && storing.isComplete() && progress.needsStore()) {
      storing = diskWorkers.run(progress::store);
    }
  }

  /** For a start and a stop. It never fails, since a full disk must prevent neither. */
  Future<Void> storeNow() {
    collect();
    return diskWorkers.run(progress::store).<Void>mapEmpty().otherwiseEmpty();
  }

  private void collect() {
    replicas.forEachOpen(
        partition -> progress.update(partition.replica().id(), partition.replica().mark()));
  }
}
