package dev.millrace.pipe.runtime;

import dev.millrace.record.RecordContents;
import dev.millrace.record.SchemaFraming;
import dev.millrace.schema.SchemaSet;
import dev.millrace.stream.render.DecodedRecord;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the schemas of a task's records, and waits for the registry if it must. Not thread-safe.
 */
public final class TaskSchemas {
  private final BlockingCalls calls;
  private final Set<Integer> askedIds = new HashSet<>();
  private SchemaSet schemas = SchemaSet.NONE;

  public TaskSchemas(BlockingCalls calls) {
    this.calls = calls;
  }

  /** Call it for each batch that is read, which may name a schema that was unknown before. */
  public void forget() {
    askedIds.clear();
    schemas = SchemaSet.NONE;
  }

  public SchemaSet of(RecordContents message) {
    add(SchemaFraming.idOf(message.key()));
    add(SchemaFraming.idOf(message.value()));
    return schemas;
  }

  public DecodedRecord decode(PipeRecord record) {
    return new DecodedRecord(
        record.partition(), record.offset(), record.message(), of(record.message()));
  }

  private void add(int id) {
    if (id == SchemaFraming.NO_ID
        || askedIds.contains(id)
        || !calls.broker().schemas().resolver().directory().isInUse()) {
      return;
    }
    schemas = schemas.plus(calls.await(broker -> broker.schemas().resolver().resolve(List.of(id))));
    askedIds.add(id);
  }
}
