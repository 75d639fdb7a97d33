package dev.millrace.pipe.run;

import dev.millrace.filter.Filter;
import dev.millrace.filter.Mapping;
import dev.millrace.filter.Subject;
import dev.millrace.pipe.define.Definition;
import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** A pipe's filter and map. */
public record Transform(@Nullable Filter filter, @Nullable Mapping map) {
  /** Loads CEL only if there is something to compile. */
  public static Transform of(Definition pipe) {
    String filter = pipe.filter();
    String map = pipe.map();
    return new Transform(
        filter == null ? null : Filter.compile(filter), map == null ? null : Mapping.compile(map));
  }

  /** Null if the filter leaves the record out. A tombstone is not mapped. */
  @Nullable Item apply(Item item) throws Rejected {
    if (filter == null && map == null) {
      return item;
    }
    Message message = item.message();
    Subject subject =
        map == null
            ? new Subject(item.partition(), item.offset(), message)
            : Subject.keepingDigits(item.partition(), item.offset(), message);
    if (filter != null && filter.test(subject) != Filter.Verdict.MATCH) {
      return null;
    }
    if (map == null || message.value() == null) {
      return item;
    }
    try {
      return item.with(
          new Message(message.timestamp(), message.key(), map.apply(subject), message.headers()));
    } catch (Mapping.Failure failure) {
      throw new Rejected("The map fails: " + failure.getMessage());
    }
  }
}
