package dev.millrace.broker.schema;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.parse.SchemaParser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node's parsed schemas, by id, in a sixteenth of the heap. Thread-safe. */
public final class SchemaCache {
  /** About what a character of a schema's text takes once it is parsed. */
  private static final int BYTES_PER_CHARACTER = 10;

  private static final int BYTES_PER_ENTRY = 2000;

  /**
   * Either the schema, or why it cannot be parsed.
   *
   * @param checkedMs when the registry was last asked whether it still has the id
   */
  record Entry(
      @Nullable ParsedSchema schema, @Nullable String error, int bytes, AtomicLong checkedMs) {}

  /** Built on first use, since most nodes never need it. */
  private final Supplier<Cache<Integer, Entry>> entries =
      Suppliers.memoize(
          () ->
              CacheBuilder.newBuilder()
                  .concurrencyLevel(1)
                  .maximumWeight(Runtime.getRuntime().maxMemory() / 16)
                  .<Integer, Entry>weigher((id, entry) -> entry.bytes())
                  .build());

  @Nullable Entry find(int id) {
    return entries.get().getIfPresent(id);
  }

  /** Call it on a worker. */
  Entry parse(int id, SchemaSource source, long nowMs) {
    Entry entry;
    try {
      int bytes = BYTES_PER_ENTRY + BYTES_PER_CHARACTER * source.length();
      entry = new Entry(SchemaParser.parse(source, false), null, bytes, new AtomicLong(nowMs));
    } catch (InvalidSchemaException wrong) {
      String error = "Schema %d cannot be used: %s".formatted(id, wrong.getMessage());
      entry = new Entry(null, error, BYTES_PER_ENTRY + error.length(), new AtomicLong(nowMs));
    }
    entries.get().put(id, entry);
    return entry;
  }

  void remove(int id) {
    entries.get().invalidate(id);
  }
}
