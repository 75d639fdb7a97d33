package dev.millrace.broker.schema;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.schema.SchemaCache.Entry;
import dev.millrace.bus.Loop;
import dev.millrace.record.Batch;
import dev.millrace.record.SchemaIds;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSet;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the schemas that records name, before those are decoded. That an id is unknown is never
 * remembered, since its schema may be registered a moment later.
 */
public final class SchemaResolver {
  /** How long a node may go on decoding by a schema that was deleted for good. */
  private static final long RECHECK_MS = 5000;

  private final Loop loop;
  private final SchemaDirectory directory;
  private final SchemaCache cache;
  private final Map<Integer, Future<Optional<Entry>>> loading = new HashMap<>();

  public SchemaResolver(Loop loop, SchemaDirectory directory, SchemaCache cache) {
    this.loop = loop;
    this.directory = directory;
    this.cache = cache;
  }

  public SchemaDirectory directory() {
    return directory;
  }

  /**
   * Complete at once if all are cached. It fails, retriably, while the registry cannot be asked.
   */
  public Future<SchemaSet> resolve(Collection<Integer> ids) {
    if (ids.isEmpty() || !directory.isInUse()) {
      return Future.succeededFuture(SchemaSet.NONE);
    }
    Map<Integer, Entry> found = new HashMap<>();
    List<Integer> missing = new ArrayList<>();
    for (int id : ids) {
      Entry entry = cache.find(id);
      if (entry == null) {
        missing.add(id);
      } else {
        found.put(id, entry);
        recheckIfDue(id, entry);
      }
    }
    return missing.isEmpty()
        ? Future.succeededFuture(setOf(found))
        : directory
            .findIds(missing)
            .compose(known -> loadAll(known, found))
            .map(unused -> setOf(found));
  }

  /** For the records of these batches, which it may decompress on a worker. */
  public Future<SchemaSet> resolveFor(List<Batch> batches) {
    if (!directory.isInUse()) {
      return Future.succeededFuture(SchemaSet.NONE);
    }
    return loop.computeWorkers()
        .run(
            () -> {
              var ids = new SchemaIds();
              batches.forEach(ids::add);
              return ids.toSet();
            })
        .compose(this::resolve);
  }

  /** One after another, so that the texts of many are never in memory at once. */
  private Future<?> loadAll(List<Integer> ids, Map<Integer, Entry> found) {
    return Futures.forEach(
        ids, id -> load(id).onSuccess(entry -> entry.ifPresent(it -> found.put(id, it))));
  }

  private Future<Optional<Entry>> load(int id) {
    Entry cached = cache.find(id);
    Future<Optional<Entry>> running =
        cached == null ? loading.get(id) : Future.succeededFuture(Optional.of(cached));
    if (running != null) {
      return running;
    }
    Future<Optional<Entry>> started =
        directory
            .sourceOf(id)
            .compose(
                source ->
                    loop.computeWorkers()
                        .run(() -> source.map(it -> cache.parse(id, it, loop.monotonicMs()))));
    loading.put(id, started);
    return started.andThen(unused -> loading.remove(id));
  }

  /** Nobody waits for it, so a registry that is down holds up no reader of a known schema. */
  private void recheckIfDue(int id, Entry entry) {
    long checkedMs = entry.checkedMs().get();
    long nowMs = loop.monotonicMs();
    if (nowMs - checkedMs >= RECHECK_MS && entry.checkedMs().compareAndSet(checkedMs, nowMs)) {
      directory
          .findIds(List.of(id))
          .onSuccess(
              known -> {
                if (known.isEmpty()) {
                  cache.remove(id);
                }
              });
    }
  }

  private static SchemaSet setOf(Map<Integer, Entry> entries) {
    Map<Integer, ParsedSchema> schemas = new HashMap<>();
    Map<Integer, String> unusable = new HashMap<>();
    entries.forEach(
        (id, entry) -> {
          if (entry.schema() != null) {
            schemas.put(id, entry.schema());
          } else if (entry.error() != null) {
            unusable.put(id, entry.error());
          }
        });
    return new SchemaSet(schemas, unusable, true);
  }
}
