package dev.millrace.transaction.api;

import dev.millrace.bus.Lane;
import dev.millrace.bus.Request;
import dev.millrace.metadata.Topic;
import org.jspecify.annotations.Nullable;

/**
 * A question about one transactional id, for the coordinator that it picks. The coordinator cannot
 * wait for a new producer id, so a request that may need one brings a {@code spareId}.
 */
public interface TransactionRequest<R> extends Request<R> {
  long NO_SPARE_ID = -1;

  String transactionalId();

  /** Kafka clients' writes wait on these, and must not depend on Hazelcast. */
  @Override
  default Lane lane() {
    return Lane.PEER;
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
  record Init(String transactionalId, int timeoutMs, @Nullable ProducerEpoch current, long spareId)
      implements TransactionRequest<ProducerEpoch> {}

  /** Asks whether the parts are in the open transaction. {@code adds} opens it and puts them in. */
  record Enlist(String transactionalId, ProducerEpoch producer, Parts parts, boolean adds)
      implements TransactionRequest<Enlisted> {}

  /**
   * The coordinator's word for all the parts but those {@code outside}.
   *
   * @param position after the id's earlier decisions, and before the one that ends this transaction
   */
  record Enlisted(long position, Parts outside) {}

  /**
   * Decides the transaction, and answers with the epoch for the next.
   *
   * @param bumps whether that is a new one, so that a late copy of this cannot end the next too
   * @param spareId needed if the producer is at its last epoch
   */
  record End(
      String transactionalId, ProducerEpoch producer, boolean commits, boolean bumps, long spareId)
      implements TransactionRequest<ProducerEpoch> {}

  record Describe(String transactionalId) implements TransactionRequest<Overview> {}
}
