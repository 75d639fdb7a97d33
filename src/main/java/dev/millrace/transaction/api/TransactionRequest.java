package dev.millrace.transaction.api;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.metadata.Topic;
import dev.millrace.model.WireId;
import org.jspecify.annotations.Nullable;

/**
 * A request about one transactional id, for that id's coordinator. The coordinator cannot wait for
 * a new producer id, so a request that may need one brings a {@code spareProducerId}.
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
   * Aborts the id's open transaction, and responds with a new epoch.
   *
   * @param current from a producer that wants to continue after an error; null to fence any other
   *     producer
   */
  @WireId(400)
  record InitProducerId(
      String transactionalId,
      int timeoutMs,
      @Nullable ProducerIdAndEpoch current,
      long spareProducerId)
      implements TransactionRequest<ProducerIdAndEpoch> {}

  /**
   * Kafka's AddPartitionsToTxn and AddOffsetsToTxn. With {@code adds} it opens the transaction and
   * adds the participants; without, it only verifies that they are in it.
   */
  @WireId(401)
  record AddToTxn(
      String transactionalId,
      ProducerIdAndEpoch producer,
      TransactionParticipants participants,
      boolean adds)
      implements TransactionRequest<AddToTxnResult> {}

  /**
   * Confirms that all the participants but the {@code missing} ones are in the transaction.
   *
   * @param position after the id's earlier decisions, and before the one that ends this transaction
   */
  record AddToTxnResult(long position, TransactionParticipants missing) {}

  /**
   * Commits or aborts the transaction, and responds with the epoch for the next.
   *
   * @param bumpsEpoch whether the next has a new epoch, so that a late copy of this request cannot
   *     end it too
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
