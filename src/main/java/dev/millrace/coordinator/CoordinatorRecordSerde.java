package dev.millrace.coordinator;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordContents;
import dev.millrace.record.RecordCursor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts a coordinator's records to and from the messages in its log. */
public interface CoordinatorRecordSerde<E> {
  RecordContents encode(E record, long nowMs);

  /** Throws an unchecked exception for anything but one whole record of a known version. */
  E decode(byte @Nullable [] key, byte @Nullable [] value);

  /** Throws {@code CORRUPT_MESSAGE} unless every record can be decoded. */
  default List<E> decodeAll(Batch batch) {
    try {
      if (!batch.checksumMatches()) {
        throw new IllegalArgumentException("its checksum is wrong");
      }
      List<E> decoded = new ArrayList<>();
      for (var records = new RecordCursor(batch); records.next(); ) {
        decoded.add(decode(records.key(), records.value()));
      }
      return decoded;
    } catch (RuntimeException e) {
      throw new BrokerException(
          ErrorCode.CORRUPT_MESSAGE,
          "The batch at offset %d cannot be read: %s"
              .formatted(batch.baseOffset(), e.getMessage()));
    }
  }

  /** Equal for records that replace one another. */
  Object compactionKey(E record);

  boolean isTombstone(E record);
}
