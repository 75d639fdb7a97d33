package dev.millrace.broker.produce;

import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.TransactionVerification;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * The records that a Produce request has for one partition.
 *
 * @param records one batch or, if {@code legacy}, a run of legacy messages
 * @param acksAll whether the client asked for {@code acks=all}
 * @param transaction null from a client without a transactional id
 * @param followsUnacknowledged as in {@link Append}
 */
public record ProduceBatch(
    Topic topic,
    int partition,
    ByteBuf records,
    boolean legacy,
    boolean acksAll,
    int timeoutMs,
    @Nullable ProduceTransaction transaction,
    boolean followsUnacknowledged) {
  PartitionId partitionId() {
    return topic.partition(partition);
  }

  Append toAppend(ByteBuf validated, @Nullable TransactionVerification verification) {
    return new Append(
        partitionId(),
        PartitionRequest.ANY_EPOCH,
        validated,
        acksAll,
        timeoutMs,
        verification,
        followsUnacknowledged);
  }
}
