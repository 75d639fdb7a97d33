package dev.millrace.metadata;

import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds leaders for partitions that have nobody in sync, by asking the replicas what they hold. */
final class LogComparisons {
  /**
   * A replica refuses until it has seen the metadata that the controller has, which takes a moment.
   */
  private static final long RETRY_MS = 100;

  private final Loop loop;
  private final Courier courier;
  private final Decisions decisions;
  private final MetadataView view;
  private final Set<PartitionId> underWay = new HashSet<>();
  private boolean retryWaits;

  LogComparisons(Loop loop, Courier courier, Decisions decisions, MetadataView view) {
    this.loop = loop;
    this.courier = courier;
    this.decisions = decisions;
    this.view = view;
  }

  void begin() {
    Metadata metadata = view.current();
    courier.giveUpOn(node -> !metadata.isUp(node));
    metadata.forEachPartition(
        (id, placement) -> {
          List<Integer> candidates = Elections.candidates(placement, metadata);
          if (!candidates.isEmpty() && underWay.add(id)) {
            compare(metadata, id, placement.leaderEpoch(), candidates);
          }
        });
  }

  private void compare(Metadata metadata, PartitionId id, int epoch, List<Integer> candidates) {
    Map<Integer, LogSummary> logs = new HashMap<>();
    List<Future<LogSummary>> answers =
        metadata.members().stream()
            .filter(member -> candidates.contains(member.id()))
            .map(
                member ->
                    courier
                        .ask(member.node().ownerOf(id), new LogSummary.Ask(id, epoch))
                        .andThen(answer -> logs.put(member.id(), answer.result())))
            .toList();
    Future.join(answers)
        .compose(
            unused ->
                decisions.submit(
                    revision -> {
                      Elections.electByLogs(revision, id, epoch, logs);
                      return true;
                    }))
        .onComplete(outcome -> underWay.remove(id))
        .onFailure(unused -> retrySoon());
  }

  private void retrySoon() {
    if (!retryWaits) {
      retryWaits = true;
      loop.after(
          RETRY_MS,
          () -> {
            retryWaits = false;
            if (decisions.isInCharge()) {
              begin();
            }
          });
    }
  }
}
