package dev.millrace.broker;

import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Chunk;

/** What a fetch brought from one partition. */
public sealed interface Fetched {
  /** The chunk may be empty. Its payload is the holder's to release. */
  record Records(Chunk chunk) implements Fetched {}

  record Failed(Refusal refusal) implements Fetched {}

  default int size() {
    return this instanceof Records records ? records.chunk().payload().size() : 0;
  }

  default void release() {
    if (this instanceof Records records) {
      records.chunk().payload().release();
    }
  }
}
