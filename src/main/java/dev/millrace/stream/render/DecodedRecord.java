package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.json.RecordJson;
import dev.millrace.record.RecordContents;
import org.jspecify.annotations.Nullable;

/**
 * One decoded record, which is parsed and encoded as JSON at most once, however many views use it.
 */
public final class DecodedRecord {
  private final int partition;
  private final long offset;
  private final RecordContents message;
  private final FilterInput filterInput;
  private byte @Nullable [] json;
  private byte @Nullable [] rawJson;

  DecodedRecord(int partition, long offset, RecordContents message) {
    this.partition = partition;
    this.offset = offset;
    this.message = message;
    filterInput = new FilterInput(partition, offset, message);
  }

  public long offset() {
    return offset;
  }

  public RecordContents message() {
    return message;
  }

  boolean matches(View view) {
    Filter filter = view.filter();
    return filter == null || filter.test(filterInput) == Filter.Result.MATCH;
  }

  synchronized byte[] json(boolean raw) {
    byte[] cached = raw ? rawJson : json;
    byte[] encoded = cached != null ? cached : RecordJson.write(partition, offset, message, raw);
    if (raw) {
      rawJson = encoded;
    } else {
      json = encoded;
    }
    return encoded;
  }
}
