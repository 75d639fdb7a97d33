package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.filter.IndexField;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One decoded record, which is parsed and encoded as JSON at most once, however many selections use
 * it. Any thread may use it.
 */
public final class DecodedRecord {
  private static final int BYTES_AROUND_CONTENTS = 64;

  private final int partition;
  private final long offset;
  private final RecordContents message;
  private final SchemaSet schemas;
  private final FilterInput filterInput;

  // Not locked, so that a loop never waits for a worker. At worst two threads encode the same.
  private volatile byte @Nullable [] json;
  private volatile byte @Nullable [] rawJson;

  public DecodedRecord(int partition, long offset, RecordContents message, SchemaSet schemas) {
    this.schemas = schemas;
    this.partition = partition;
    this.offset = offset;
    this.message = message;
    filterInput = new FilterInput(partition, offset, message, schemas);
  }

  public int partition() {
    return partition;
  }

  public long offset() {
    return offset;
  }

  public RecordContents message() {
    return message;
  }

  /** About the size of its JSON. */
  public int bytes() {
    int bytes = BYTES_AROUND_CONTENTS + lengthOf(message.key()) + lengthOf(message.value());
    for (Header header : message.headers()) {
      bytes += header.name().length() + lengthOf(header.value());
    }
    return bytes;
  }

  public boolean isTombstone() {
    return message.value() == null;
  }

  /** Every record matches where there is no filter. */
  public Filter.Result test(@Nullable Filter filter) {
    return filter == null ? Filter.Result.MATCH : filter.test(filterInput);
  }

  /** Whether a view with this filter holds the record while it is its key's newest. */
  public boolean isShownBy(@Nullable Filter filter) {
    return !isTombstone() && test(filter) == Filter.Result.MATCH;
  }

  public List<String> valuesOf(IndexField field) {
    return field.valuesIn(filterInput);
  }

  /** Shared: callers must not modify the array. */
  public byte[] json(boolean raw) {
    byte[] cached = raw ? rawJson : json;
    if (cached != null) {
      return cached;
    }
    DecodedPayload value = raw ? schemas.leaveEncoded(message.value()) : filterInput.decodedValue();
    boolean isJson = !raw && value == null && filterInput.hasJsonPayload();
    byte[] encoded =
        RecordJson.writeChecked(partition, offset, message, isJson, keyFor(raw), value);
    if (raw) {
      rawJson = encoded;
    } else {
      json = encoded;
    }
    return encoded;
  }

  public byte[] retractionJson(boolean raw) {
    return RecordJson.writeRetraction(partition, offset, message, keyFor(raw));
  }

  /** The key as a lookup names it: its own bytes, unless a schema decodes it. */
  public byte @Nullable [] spelledKey() {
    DecodedPayload decoded = filterInput.decodedKey();
    return decoded == null || decoded.json() == null
        ? message.key()
        : DecodedPayload.spell(decoded.json());
  }

  public SchemaSet schemas() {
    return schemas;
  }

  private @Nullable DecodedPayload keyFor(boolean raw) {
    return raw ? schemas.leaveEncoded(message.key()) : filterInput.decodedKey();
  }

  private static int lengthOf(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
