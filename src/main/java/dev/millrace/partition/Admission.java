package dev.millrace.partition;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.record.Batch;
import org.jspecify.annotations.Nullable;

/** Why a leader cannot take a write just now, sound as it may be. */
record Admission(Partition partition, Surroundings around) {
  @Nullable Refusal whyNoQuorum(int quorum) {
    int inSync = partition.placement().inSync().size();
    return inSync >= quorum
        ? null
        : new Refusal(
            ErrorCode.NOT_ENOUGH_REPLICAS,
            "%s has %d replica(s) in sync, and needs %d (min.insync.replicas)"
                .formatted(partition, inSync, quorum));
  }

  @Nullable Refusal whyNot(Append request, int quorum) {
    Refusal noQuorum = request.awaitCommit() ? whyNoQuorum(quorum) : null;
    if (noQuorum != null) {
      return noQuorum;
    }
    if (around.reserve().isSpent() && !partition.topic().isInternal()) {
      return new Refusal(ErrorCode.KAFKA_STORAGE_ERROR, "The disk is full");
    }
    long producerId = Batch.of(request.batch()).producerId();
    if (KeyedWrite.isKeyed(producerId)
        && partition.producers().find(producerId) == null
        && !around.admitKey()) {
      return new Refusal(
          ErrorCode.REQUEST_TIMED_OUT, "Too many idempotency keys are in use just now");
    }
    return null;
  }
}
