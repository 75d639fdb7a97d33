package dev.millrace.stream;

import dev.millrace.filter.Filter;
import dev.millrace.filter.Subject;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** One decoded record. It is parsed and encoded at most once, however many views look at it. */
final class Entry {
  private final int partition;
  private final long offset;
  private final Message message;
  private final Subject subject;
  private byte @Nullable [] json;
  private byte @Nullable [] rawJson;

  Entry(int partition, long offset, Message message) {
    this.partition = partition;
    this.offset = offset;
    this.message = message;
    subject = new Subject(partition, offset, message);
  }

  long offset() {
    return offset;
  }

  Message message() {
    return message;
  }

  boolean isIn(View view) {
    Filter filter = view.filter();
    return filter == null || filter.test(subject) == Filter.Verdict.MATCH;
  }

  synchronized byte[] json(boolean raw) {
    byte[] known = raw ? rawJson : json;
    byte[] written = known != null ? known : RecordJson.write(partition, offset, message, raw);
    if (raw) {
      rawJson = written;
    } else {
      json = written;
    }
    return written;
  }
}
