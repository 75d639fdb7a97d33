package dev.millrace.partition.leader;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.partition.replica.Replica;
import dev.millrace.record.Batch;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a leader can accept a write: enough in-sync replicas, room on disk, and room for a
 * new idempotency key.
 */
record WriteAdmission(Replica replica, DiskReserve reserve, IdempotencyKeyQuota keyQuota) {
  @Nullable BrokerException checkMinIsr(int minIsr) {
    int isrSize = replica.partitionState().isr().size();
    return isrSize >= minIsr
        ? null
        : new BrokerException(
            ErrorCode.NOT_ENOUGH_REPLICAS,
            "%s has %d replica(s) in sync, and needs %d (min.insync.replicas)"
                .formatted(replica, isrSize, minIsr));
  }

  @Nullable BrokerException check(Append request, int minIsr) {
    BrokerException belowMinIsr = request.acksAll() ? checkMinIsr(minIsr) : null;
    if (belowMinIsr != null) {
      return belowMinIsr;
    }
    if (reserve.isDiskFull() && !replica.topic().mayUseDiskReserve()) {
      return new BrokerException(ErrorCode.KAFKA_STORAGE_ERROR, "The disk is full");
    }
    long producerId = Batch.of(request.batch()).producerId();
    if (IdempotencyKeyWrite.isKeyProducerId(producerId)
        && replica.producers().findIdempotencyKey(producerId) == null
        // Clients that use up the keys must not hold up the audit trail.
        && !replica.topic().isInternal()
        && !keyQuota.tryAcquire()) {
      return new BrokerException(
          ErrorCode.REQUEST_TIMED_OUT, "Too many idempotency keys are in use just now");
    }
    return null;
  }
}
