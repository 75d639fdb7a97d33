package dev.millrace.pipe.runtime;

import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.filter.ValueMapper;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.record.RecordContents;
import org.jspecify.annotations.Nullable;

/** A pipe's filter and map. */
public record RecordTransform(@Nullable Filter filter, @Nullable ValueMapper map) {
  /** Loads CEL only if there is something to compile. */
  public static RecordTransform of(PipeDefinition pipe) {
    String filter = pipe.filter();
    String map = pipe.map();
    return new RecordTransform(
        filter == null ? null : Filter.compile(filter),
        map == null ? null : ValueMapper.compile(map));
  }

  /** Null if the filter leaves the record out. A tombstone is not mapped. */
  @Nullable PipeRecord apply(PipeRecord record) throws RecordRejectedException {
    if (filter == null && map == null) {
      return record;
    }
    RecordContents message = record.message();
    var input = new FilterInput(record.partition(), record.offset(), message);
    if (filter != null && filter.test(input) != Filter.Result.MATCH) {
      return null;
    }
    if (map == null || message.value() == null) {
      return record;
    }
    try {
      return record.withMessage(
          new RecordContents(
              message.timestamp(), message.key(), map.apply(input), message.headers()));
    } catch (ValueMapper.EvaluationException failure) {
      throw new RecordRejectedException("The map fails: " + failure.getMessage());
    }
  }
}
