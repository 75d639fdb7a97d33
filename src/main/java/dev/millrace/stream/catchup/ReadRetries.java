package dev.millrace.stream.catchup;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import org.jspecify.annotations.Nullable;

/** Tells which of one reader's failures in one partition are worth another attempt. */
public final class ReadRetries {
  /** Long enough for another replica to take over from a leader whose disk has failed. */
  private static final long STORAGE_FAILOVER_MS = 5000;

  private final PartitionId partition;

  /** When the first storage error since the last successful read came. Null if none has. */
  private @Nullable Long storageErrorSinceMs;

  public ReadRetries(PartitionId partition) {
    this.partition = partition;
  }

  public void onSuccess() {
    storageErrorSinceMs = null;
  }

  public boolean isPassing(Broker broker, Throwable cause) {
    return Retries.isRetriable(cause)
        || Retries.isOffsetOutOfRange(cause)
        || mayFailOver(broker, cause);
  }

  /** Whether the leader has a storage error, and another replica may yet replace it. */
  private boolean mayFailOver(Broker broker, Throwable cause) {
    if (!(cause instanceof BrokerException error)
        || error.code() != ErrorCode.KAFKA_STORAGE_ERROR) {
      return false;
    }
    long nowMs = broker.loop().monotonicMs();
    if (storageErrorSinceMs == null) {
      storageErrorSinceMs = nowMs;
    }
    Topic current = broker.topics().metadata(Principal.NODE).find(partition.topicId());
    return current != null
        && current.partitions().get(partition.index()).replicas().size() > 1
        && nowMs - storageErrorSinceMs < STORAGE_FAILOVER_MS;
  }
}
