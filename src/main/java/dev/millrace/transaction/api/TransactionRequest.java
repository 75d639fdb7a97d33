package dev.millrace.transaction.api;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.metadata.Topic;
import dev.millrace.model.WireId;
import org.jspecify.annotations.Nullable;

/**
 * A question about one transactional id, for the coordinator that it picks. The coordinator cannot
 * wait for a new producer id, so a request that may need one brings a {@code spareProducerId}.
 */
public interface TransactionRequest<R> extends Request<R> {
  long NO_SPARE_PRODUCER_ID = -1;

  String transactionalId();

  /** Kafka clients' writes wait on these, and must not depend on Hazelcast. */
  @Override
  default Transport transport() {
    return Transport.PEER;
  }

  /** The partition of the coordinator's log that holds the id. This can never change. */
  static int partitionOf(String transactionalId) {
    return Math.floorMod(transactionalId.hashCode(), Topic.TRANSACTIONS_PARTITIONS);
  }

  /**
   * Aborts the id's open transaction, and answers with a new epoch.
   *
   * @param current from a producer that wants to go on after an error; null to replace any other
   */
  @WireId(400)
  record InitProducerId(
      String transactionalId,
      int timeoutMs,
      @Nullable ProducerIdAndEpoch current,
      long spareProducerId)
      implements TransactionRequest<ProducerIdAndEpoch> {}

  /** Asks whether the parts are in the open transaction. {@code adds} opens it and puts them in. */
  @WireId(401)
  record AddToTxn(
      String transactionalId,
      ProducerIdAndEpoch producer,
      TransactionParticipants participants,
      boolean adds)
      implements TransactionRequest<AddToTxnResult> {}

  /**
   * The coordinator's word for all the parts but those {@code missing}.
   *
   * @param position after the id's earlier decisions, and before the one that ends this transaction
   */
  record AddToTxnResult(long position, TransactionParticipants missing) {}

  /**
   * Decides the transaction, and answers with the epoch for the next.
   *
   * @param bumpsEpoch whether that is a new one, so that a late copy of this cannot end the next
   *     too
   * @param spareProducerId needed if the producer is at its last epoch
   */
  @WireId(402)
  record EndTxn(
      String transactionalId,
      ProducerIdAndEpoch producer,
      boolean commits,
      boolean bumpsEpoch,
      long spareProducerId)
      implements TransactionRequest<ProducerIdAndEpoch> {}

  @WireId(403)
  record DescribeTransaction(String transactionalId)
      implements TransactionRequest<TransactionSummary> {}
}
