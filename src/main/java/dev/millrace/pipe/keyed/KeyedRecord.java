package dev.millrace.pipe.keyed;

import dev.millrace.filter.FilterInput;
import dev.millrace.metadata.Topic;
import dev.millrace.pipe.runtime.KeyedTarget;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.RecordTransform;
import dev.millrace.pipe.runtime.RowKey;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.rows.Row;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a source's record means for a keyed target. Each part is worked out when it is first needed.
 */
final class KeyedRecord {
  /** Makes them for one batch. */
  record Factory(RecordTransform transform, KeyedTarget.RowNamer namer) {
    KeyedRecord of(PipeRecord record) {
      return new KeyedRecord(this, record, transform.schemas().apply(record.message()));
    }

    KeyedRecord of(Row row) {
      PipeRecord record = PipeRecord.at(row.partition(), row.offset(), row.record().message());
      return new KeyedRecord(this, record, row.record().schemas());
    }
  }

  private final Factory factory;
  private final PipeRecord read;
  private final FilterInput input;
  private boolean matches;
  private boolean isShown;

  /** Only if it is no larger than the record, for which the source has reserved memory. */
  private @Nullable PipeRecord mapped;

  private @Nullable RecordRejectedException error;
  private boolean isNamed;
  private @Nullable RowKey row;

  private KeyedRecord(Factory factory, PipeRecord read, SchemaSet schemas) {
    this.factory = factory;
    this.read = read;
    input = new FilterInput(read.partition(), read.offset(), read.message(), schemas);
    try {
      matches = factory.transform().matches(input);
      if (matches && !isTombstone()) {
        PipeRecord result = map();
        isShown = true;
        mapped = result.size() <= read.size() ? result : null;
      }
    } catch (RecordRejectedException rejected) {
      error = rejected;
    }
  }

  PipeRecord read() {
    return read;
  }

  byte @Nullable [] key() {
    return read.message().key();
  }

  boolean isTombstone() {
    return read.message().value() == null;
  }

  boolean matches() {
    return matches;
  }

  /** Why the filter or the map fails on it. */
  @Nullable RecordRejectedException error() {
    return error;
  }

  /** Whether it puts a row in the target. */
  boolean isShown() {
    return isShown;
  }

  /** Whether it says that its key has no row: it is a tombstone, or does not match. */
  boolean isHidden() {
    return !isShown && error == null;
  }

  /** Whether it cannot arrive, and so leaves its key's row as it was. */
  boolean fails() {
    return error != null || (isShown() && row() == null);
  }

  PipeRecord mapped() {
    try {
      return mapped != null ? mapped : map();
    } catch (RecordRejectedException rejected) {
      throw new IllegalStateException("The map gave a result for this record before", rejected);
    }
  }

  /** The row that it is written to, or would be if it matched. Null for a tombstone. */
  @Nullable RowKey row() {
    if (!isNamed && !isTombstone()) {
      isNamed = true;
      row = mapped != null ? factory.namer().rowOf(mapped.message()) : rowOf(read.message());
    }
    return row;
  }

  /** The row that its key alone names. */
  @Nullable RowKey keyRow() {
    RecordContents message = read.message();
    return rowOf(new RecordContents(message.timestamp(), message.key(), null, message.headers()));
  }

  /** Whether its row is not the one that its key names, as when a key column is in the value. */
  boolean hasRowApartFromKey() {
    return key() != null && row() != null && !Objects.equals(row(), keyRow());
  }

  /**
   * Whether this later record of a key ends an earlier one. In a topic that is not compacted a key
   * may only group records, as a customer's does orders, so one for another row does not.
   */
  boolean replaces(KeyedRecord earlier, Topic source) {
    if (source.settings().compacts() || isTombstone()) {
      return true;
    }
    RowKey named = namedRow();
    if (named != null) {
      return named.equals(earlier.namedRow());
    }
    if (earlier.row() == null) {
      return earlier.isHidden();
    }
    // The map may fail on it for lack of a field that has no part in the row's key.
    RecordTransform keyOnly = factory.transform().onlyMappingKeys();
    return !earlier.hasRowApartFromKey() || Objects.equals(rowNamedBy(keyOnly), earlier.row());
  }

  /**
   * The deletion of a row because of this record. Only a tombstone that matches shows its headers.
   */
  PipeRecord deletionOf(RowKey deleted, int partition) {
    RecordContents message = read.message();
    return PipeRecord.deletion(
        deleted,
        partition,
        message.timestamp(),
        matches && isTombstone() ? message.headers() : List.of());
  }

  private @Nullable RowKey namedRow() {
    return row() != null || isTombstone() ? row() : rowNamedBy(factory.transform());
  }

  private @Nullable RowKey rowNamedBy(RecordTransform transform) {
    try {
      return factory.namer().rowNamedBy(transform.mapped(read.message(), input));
    } catch (RecordRejectedException namesNoRow) {
      return null;
    }
  }

  private PipeRecord map() throws RecordRejectedException {
    return read.withMessage(factory.transform().mapped(read.message(), input));
  }

  private @Nullable RowKey rowOf(RecordContents message) {
    try {
      return factory.namer().rowOf(factory.transform().mapped(message, input));
    } catch (RecordRejectedException namesNoRow) {
      return null;
    }
  }
}
