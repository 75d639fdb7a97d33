package dev.millrace.stream.table;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.rows.TableSchemas;
import dev.millrace.stream.rows.TableState;
import io.vertx.core.Future;
import java.util.Set;
import java.util.concurrent.Executors;

/**
 * Has a table rebuilt when the registry gains a schema that its rows name, as by an import after
 * the records were moved, or loses one. Use on the table's loop.
 */
final class SchemaWatch {
  private static final long INTERVAL_MS = 1000;

  private final KeyTable table;
  private final Broker broker;
  private final Loop loop;
  private long dueMs;

  SchemaWatch(KeyTable table, Broker broker) {
    this.table = table;
    this.broker = broker;
    loop = broker.loop();
  }

  Future<SchemaSet> resolve(Set<Integer> ids) {
    return broker.schemas().resolver().resolve(ids);
  }

  /** Gives a table that was just opened its schemas. */
  Future<?> load(TableFile file, Topic topic) {
    TableSchemas held = file.state().header().schemas();
    if (held.ids().isEmpty()) {
      return Future.succeededFuture();
    }
    long nowMs = loop.nowMs();
    return check(held)
        .compose(
            found ->
                loop.diskWorkers()
                    .run(
                        Executors.callable(
                            () ->
                                file.edit(
                                    topic, nowMs, draft -> draft.addSchemas(found, Set.of())))));
  }

  /** Nothing waits for it, so a registry that is down leaves the table as it is. */
  void recheckIfDue(TableState state) {
    TableSchemas held = state.header().schemas();
    if (!held.ids().isEmpty() && loop.monotonicMs() >= dueMs) {
      dueMs = Long.MAX_VALUE;
      check(held).onComplete(unused -> dueMs = loop.monotonicMs() + INTERVAL_MS);
    }
  }

  void rebuild() {
    // What readers were shown may differ from what the new table holds.
    table.rebuild("a schema that its records name was added or removed", true);
  }

  private Future<SchemaSet> check(TableSchemas held) {
    return resolve(held.ids())
        .onSuccess(
            found -> {
              if (held.differsFrom(found, held.ids())) {
                rebuild();
              }
            });
  }
}
