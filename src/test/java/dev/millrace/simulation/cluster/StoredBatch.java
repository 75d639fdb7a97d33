package dev.millrace.simulation.cluster;

import dev.millrace.record.Batch;

/** A batch and its offsets. No two batches that are written have the same producer and sequence. */
public record StoredBatch(long offset, long nextOffset, long producer, int sequence) {
  public static StoredBatch of(Batch batch) {
    return new StoredBatch(
        batch.baseOffset(), batch.nextOffset(), batch.producerId(), batch.baseSequence());
  }

  /** False for a batch that only skips the offsets of lost records. */
  public boolean hasRecords() {
    return producer != Batch.NO_PRODUCER;
  }

  public int nextSequence() {
    return sequence + (int) (nextOffset - offset);
  }

  @Override
  public String toString() {
    return "[" + offset + ".." + (nextOffset - 1) + " by " + producer + "#" + sequence + "]";
  }
}
