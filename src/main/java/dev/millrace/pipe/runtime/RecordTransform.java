package dev.millrace.pipe.runtime;

import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.filter.ValueMapper;
import dev.millrace.json.DecodedPayload;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.record.RecordContents;
import dev.millrace.schema.SchemaSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A pipe's filter, map and map-key.
 *
 * @param schemas finds those of a record
 * @param givesJson whether the target needs what a schema has encoded as JSON
 */
public record RecordTransform(
    @Nullable Filter filter,
    @Nullable ValueMapper map,
    @Nullable ValueMapper mapKey,
    Function<RecordContents, SchemaSet> schemas,
    boolean givesJson) {
  /** Loads CEL only if there is something to compile. */
  public static RecordTransform of(
      PipeDefinition pipe, Function<RecordContents, SchemaSet> schemas) {
    String filter = pipe.filter();
    String map = pipe.map();
    String mapKey = pipe.mapKey();
    return new RecordTransform(
        filter == null ? null : Filter.compile(filter),
        map == null ? null : ValueMapper.compile(map),
        mapKey == null ? null : ValueMapper.compileKey(mapKey),
        schemas,
        pipe.to() instanceof PipeDefinition.ToTable);
  }

  public RecordTransform onlyMappingKeys() {
    return new RecordTransform(null, null, mapKey, schemas, givesJson);
  }

  /** Null if the filter leaves the record out. A tombstone stays one. */
  public @Nullable PipeRecord apply(PipeRecord record) throws RecordRejectedException {
    if (filter == null && keepsContents()) {
      return record;
    }
    var input =
        new FilterInput(
            record.partition(), record.offset(), record.message(), schemas.apply(record.message()));
    return matches(input) ? record.withMessage(mapped(record.message(), input)) : null;
  }

  /** A field that is missing or null is no match. Whatever else stops the filter is a failure. */
  public boolean matches(FilterInput input) throws RecordRejectedException {
    if (filter == null) {
      return true;
    }
    Filter.Result result = filter.test(input);
    String error = result == Filter.Result.CANNOT_EVALUATE ? filter.errorOn(input) : null;
    if (error != null) {
      throw new RecordRejectedException("The filter fails: " + causeOf(error, input));
    }
    return result == Filter.Result.MATCH;
  }

  public RecordContents mapped(RecordContents message, FilterInput input)
      throws RecordRejectedException {
    if (keepsContents()) {
      return message;
    }
    byte[] key = keyOf(message, input);
    byte[] value = message.value() == null ? null : valueOf(message, input);
    return new RecordContents(message.timestamp(), key, value, message.headers());
  }

  private boolean keepsContents() {
    return map == null && mapKey == null && !givesJson;
  }

  private byte @Nullable [] valueOf(RecordContents message, FilterInput input)
      throws RecordRejectedException {
    if (map == null) {
      return givesJson ? jsonOf(message, input.decodedValue()) : message.value();
    }
    try {
      return map.apply(input);
    } catch (ValueMapper.EvaluationException failure) {
      throw new RecordRejectedException("The map fails: " + causeOf(failure.getMessage(), input));
    }
  }

  /** The record's value, as JSON if a schema has encoded it. */
  public static byte @Nullable [] jsonOf(RecordContents message, @Nullable DecodedPayload decoded)
      throws RecordRejectedException {
    if (decoded != null && decoded.json() == null) {
      throw new RecordRejectedException("Its value cannot be decoded. " + decoded.error());
    }
    return decoded == null ? message.value() : decoded.json();
  }

  private static @Nullable String causeOf(@Nullable String error, FilterInput input) {
    DecodedPayload decoded = input.decodedValue();
    return decoded == null || decoded.error() == null
        ? error
        : error + ". Its value cannot be decoded. " + decoded.error();
  }

  private byte @Nullable [] keyOf(RecordContents message, FilterInput input)
      throws RecordRejectedException {
    if (mapKey == null) {
      // A binary key can look framed without being so.
      DecodedPayload decoded = givesJson ? input.decodedKey() : null;
      return decoded == null || decoded.json() == null ? message.key() : decoded.json();
    }
    if (message.value() == null && !mapKey.readsOnlyKey()) {
      throw new RecordRejectedException(
          "It is a tombstone, and map-key reads more than its key, so the key to delete is unknown");
    }
    try {
      return mapKey.applyToKey(input);
    } catch (ValueMapper.EvaluationException failure) {
      throw new RecordRejectedException("The map-key fails: " + failure.getMessage());
    }
  }
}
