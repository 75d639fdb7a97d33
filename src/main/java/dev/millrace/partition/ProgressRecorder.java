package dev.millrace.partition;

import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.model.Workers;
import dev.millrace.partition.replica.Replica;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;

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
    List<Promise<Void>> waiting = collect();
    if (storing.isComplete()
        && (!waiting.isEmpty() || (storesPeriodically && progress.needsStore()))) {
      storing =
          diskWorkers
              .run(progress::store)
              .onSuccess(
                  isStored -> {
                    if (isStored) {
                      waiting.forEach(Promise::tryComplete);
                    }
                  });
    }
  }

  /** For a start and a stop. It never fails, since a full disk must prevent neither. */
  Future<Void> storeNow() {
    collect();
    return diskWorkers.run(progress::store).<Void>mapEmpty().otherwiseEmpty();
  }

  /** Returns the promises that wait for these marks to be stored. */
  private List<Promise<Void>> collect() {
    List<Promise<Void>> waiting = new ArrayList<>();
    replicas.forEachOpen(
        partition -> {
          Replica replica = partition.replica();
          progress.update(replica.id(), replica.mark());
          Promise<Void> awaited = replica.progress().awaitedStore();
          if (awaited != null) {
            waiting.add(awaited);
          }
        });
    return waiting;
  }
}
