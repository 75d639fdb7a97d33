package dev.millrace.transaction.api;

/** One generation of one producer. A later epoch fences the earlier ones. */
public record ProducerEpoch(long id, short epoch) {
  /** No producer is given the highest epoch, so that a marker can always fence the one before. */
  public boolean isSpent() {
    return epoch == Short.MAX_VALUE;
  }

  /** Whether the producer needs another id before it can have another epoch. */
  public boolean isLast() {
    return epoch >= Short.MAX_VALUE - 1;
  }

  public ProducerEpoch next() {
    return isSpent() ? this : new ProducerEpoch(id, (short) (epoch + 1));
  }
}
