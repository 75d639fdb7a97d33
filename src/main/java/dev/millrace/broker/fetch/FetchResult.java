package dev.millrace.broker.fetch;

import dev.millrace.model.BrokerException;
import dev.millrace.partition.api.PartitionRequest.ReadResult;

/** The result of a fetch for one partition. */
public sealed interface FetchResult {
  /** The chunk may be empty. Its payload is the holder's to release. */
  record Records(ReadResult chunk) implements FetchResult {}

  record Failed(BrokerException error) implements FetchResult {}

  default int size() {
    return this instanceof Records records ? records.chunk().payload().size() : 0;
  }

  default void release() {
    if (this instanceof Records records) {
      records.chunk().payload().release();
    }
  }
}
