package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Describes a replica's log to the controller, which compares logs when the ISR is empty. */
public final class ReplicaLogInfoHandler {
  private ReplicaLogInfoHandler() {}

  /** An offline replica responds too, so that it does not delay the election. */
  public static ReplicaLogInfo describe(Replica replica, int leaderEpoch, UUID incarnation) {
    BrokerException closeReason = replica.closeReason();
    if (closeReason != null && closeReason.code() != ErrorCode.KAFKA_STORAGE_ERROR) {
      throw closeReason;
    }
    PartitionState state = replica.partitionState();
    if (state.leaderEpoch() != leaderEpoch
        || state.hasLeader()
        || !replica.whenIdle().isComplete()) {
      throw new BrokerException(ErrorCode.UNKNOWN_LEADER_EPOCH, replica + " may still change");
    }
    boolean isOffline = closeReason != null;
    Log log = replica.log();
    long start = log.startOffset();
    long end = replica.integrity().certainEndOffset();
    long validEnd = isOffline ? Math.min(log.syncedOffset(), end) : end;
    return new ReplicaLogInfo(
        incarnation,
        replica.integrity().isIntact() && !replica.progress().hasLostRecords() && !isOffline,
        start,
        Math.max(start, validEnd),
        end,
        latestEpochs(log, end),
        replica.mark());
  }

  /** Newest first. */
  private static List<EpochEnd> latestEpochs(Log log, long endOffset) {
    List<EpochEnd> epochs = new ArrayList<>();
    int epoch = log.epochAt(endOffset - 1).orElse(-1);
    while (epoch >= 0 && epochs.size() < ReplicaLogInfo.MAX_EPOCHS) {
      EpochEnd end = log.endOfEpoch(epoch).orElseThrow();
      if (end.endOffset() <= log.startOffset() && !epochs.isEmpty()) {
        break;
      }
      epochs.add(new EpochEnd(end.epoch(), Math.min(end.endOffset(), endOffset)));
      epoch = end.epoch() - 1;
    }
    return epochs;
  }
}
