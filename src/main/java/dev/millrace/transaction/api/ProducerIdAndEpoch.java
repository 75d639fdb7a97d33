package dev.millrace.transaction.api;

/** One generation of one producer. A later epoch fences the earlier ones. */
public record ProducerIdAndEpoch(long id, short epoch) {
  /** No producer is given the highest epoch, so that a marker can always fence the one before. */
  public boolean isEpochExhausted() {
    return epoch == Short.MAX_VALUE;
  }

  /** Whether the producer needs another id before it can have another epoch. */
  public boolean isLastEpoch() {
    return epoch >= Short.MAX_VALUE - 1;
  }

  public ProducerIdAndEpoch nextEpoch() {
    return isEpochExhausted() ? this : new ProducerIdAndEpoch(id, (short) (epoch + 1));
  }
}
