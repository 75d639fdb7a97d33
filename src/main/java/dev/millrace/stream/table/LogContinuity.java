package dev.millrace.stream.table;

import com.google.common.math.LongMath;
import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.partition.api.PartitionRequest.OffsetForLeaderEpoch;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadPosition;
import dev.millrace.stream.render.FetchedBatches;
import dev.millrace.stream.rows.PartitionProgress;
import dev.millrace.stream.rows.TombstoneDeadline;
import io.vertx.core.Future;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a table may go on reading one partition where it stopped. It may not if the log
 * was truncated below there, or if compaction may have removed a tombstone that it has not read.
 * Use on the table's loop.
 */
final class LogContinuity {
  interface Listener {
    void onVerified(int partition, long logStartOffset);

    void onDiverged(int partition);
  }

  private static final int UNVERIFIED = -1;

  private final Broker broker;
  private final PartitionId partition;
  private final Listener listener;

  /** The leader epoch in which the table is known to hold a prefix of the log. */
  private int leaderEpoch = UNVERIFIED;

  private boolean isVerifying;
  private int failures;
  private @Nullable Long firstLogVersion;

  private TombstoneDeadline deadline;

  /**
   * Whether, since it was opened, the table has once lacked no record that could delete its own.
   */
  private boolean wasComplete;

  /** The deadline that the fetch in progress gives, if it reaches the partition's end. */
  private TombstoneDeadline ofFetch = TombstoneDeadline.PASSED;

  LogContinuity(Broker broker, PartitionId partition, TombstoneDeadline stored, Listener listener) {
    this.broker = broker;
    this.partition = partition;
    this.listener = listener;
    deadline = stored;
  }

  TombstoneDeadline deadline() {
    return deadline;
  }

  boolean wasEverVerified() {
    return firstLogVersion != null;
  }

  /**
   * Where to fetch. Empty until the listener hears that the current leader's log has been checked.
   */
  Optional<ReadPosition> position(Topic topic, PartitionProgress progress) {
    // The setting and the version of its last cut must be of one image.
    Metadata metadata = broker.topics().metadata(Principal.NODE);
    long tombstoneMs =
        Long.parseLong(metadata.require(topic.id()).valueOf(TopicSetting.DELETE_RETENTION_MS));
    ofFetch =
        new TombstoneDeadline(
            LongMath.saturatedAdd(broker.loop().nowMs(), tombstoneMs),
            metadata.history().tombstoneTimeCutAt());
    if (progress.end() == progress.start()) {
      onComplete();
    }
    int currentEpoch = topic.partitions().get(partition.index()).leaderEpoch();
    if (leaderEpoch == currentEpoch) {
      return Optional.of(new ReadPosition(partition, leaderEpoch, progress.end()));
    }
    if (!isVerifying) {
      verify(currentEpoch, progress);
    }
    return Optional.empty();
  }

  void onFetchFailed() {
    leaderEpoch = UNVERIFIED;
    failures++;
  }

  /** The table has applied the fetch from the last {@link #position}. */
  void onFetched(boolean isAtEnd) {
    failures = 0;
    if (isAtEnd) {
      onComplete();
    }
  }

  /**
   * Whether a gap in what has just been fetched may have been a tombstone for one of the table's
   * records. A tombstone outlives the records that it deletes by {@code delete.retention.ms}, and
   * nothing at all is removed while the log's version stays the same.
   */
  Future<Boolean> mayHaveLostTombstones() {
    long cutAt = broker.topics().metadata(Principal.NODE).history().tombstoneTimeCutAt();
    if (deadline.leftMs(broker.loop().nowMs(), cutAt) > 0) {
      return Future.succeededFuture(false);
    }
    if (!wasComplete) {
      return Future.succeededFuture(true);
    }
    return status()
        .map(status -> !Objects.equals(firstLogVersion, status.logVersion()))
        .otherwise(true);
  }

  private void onComplete() {
    wasComplete = true;
    deadline = ofFetch;
  }

  private void verify(int currentEpoch, PartitionProgress progress) {
    isVerifying = true;
    Future<Void> backedOff =
        failures == 0
            ? Future.succeededFuture()
            : Future.future(done -> broker.loop().after(Retries.delayMs(failures), done::complete));
    backedOff
        .compose(unused -> status())
        .compose(
            status ->
                isPrefix(currentEpoch, progress, status)
                    .onSuccess(isPrefix -> onChecked(currentEpoch, status, isPrefix)))
        .onComplete(
            result -> {
              isVerifying = false;
              failures += result.failed() ? 1 : 0;
            });
  }

  private void onChecked(int currentEpoch, LeaderStatus status, boolean isPrefix) {
    if (isPrefix) {
      leaderEpoch = currentEpoch;
      firstLogVersion = Objects.requireNonNullElse(firstLogVersion, status.logVersion());
      listener.onVerified(partition.index(), status.bounds().logStartOffset());
    } else {
      listener.onDiverged(partition.index());
    }
  }

  /** Two logs that have a batch of the same epoch at an offset are the same up to there. */
  private Future<Boolean> isPrefix(
      int currentEpoch, PartitionProgress progress, LeaderStatus status) {
    if (progress.end() <= status.bounds().logStartOffset()) {
      return Future.succeededFuture(true);
    }
    if (progress.end() == progress.start()) {
      return Future.succeededFuture(progress.end() <= status.bounds().highWatermark());
    }
    var request = new OffsetForLeaderEpoch(partition, currentEpoch, progress.leaderEpoch());
    return broker
        .reads()
        .findEpochEnd(Principal.NODE, request)
        .map(
            result ->
                result instanceof OffsetResult.Found end
                    && end.leaderEpoch() == progress.leaderEpoch()
                    && end.offset() >= progress.end())
        .compose(
            agrees ->
                agrees && !wasEverVerified()
                    ? hasLastBatch(currentEpoch, progress)
                    : Future.succeededFuture(agrees));
  }

  /** A log that was restored from a backup can have used the same epochs for other records. */
  private Future<Boolean> hasLastBatch(int currentEpoch, PartitionProgress progress) {
    long last = progress.end() - 1;
    return broker
        .reads()
        .read(Principal.NODE, new Read(partition, currentEpoch, last, 1, true, false))
        .compose(
            read ->
                broker
                    .loop()
                    .diskWorkers()
                    .run(() -> FetchedBatches.copyOf(partition, last, read).checksumAt(last)))
        .map(
            checksum ->
                checksum == 0 || progress.checksum() == 0 || checksum == progress.checksum())
        // The table does not need the records of a batch that is damaged now.
        .recover(
            failure ->
                BrokerException.of(failure).code() == ErrorCode.CORRUPT_MESSAGE
                    ? Future.succeededFuture(true)
                    : Future.failedFuture(failure));
  }

  private Future<LeaderStatus> status() {
    return broker.reads().status(Principal.NODE, partition);
  }
}
