package dev.millrace.record;

import java.util.HashSet;
import java.util.Set;

/** Collects the ids of the schemas that some records name. */
public final class SchemaIds {
  private final Set<Integer> ids = new HashSet<>();

  // Most records have the ids of the one before.
  private int lastKeyId = SchemaFraming.NO_ID;
  private int lastValueId = SchemaFraming.NO_ID;

  /** Of the record that the cursor is at. */
  public void add(RecordCursor record) {
    add(record.keySchemaId(), record.valueSchemaId());
  }

  public void add(RecordContents record) {
    add(SchemaFraming.idOf(record.key()), SchemaFraming.idOf(record.value()));
  }

  /** May decompress. */
  public void add(Batch batch) {
    for (var cursor = new RecordCursor(batch); !batch.isControl() && cursor.next(); ) {
      add(cursor);
    }
  }

  public Set<Integer> toSet() {
    ids.remove(SchemaFraming.NO_ID);
    return Set.copyOf(ids);
  }

  private void add(int keyId, int valueId) {
    if (keyId != lastKeyId || valueId != lastValueId) {
      ids.add(keyId);
      ids.add(valueId);
      lastKeyId = keyId;
      lastValueId = valueId;
    }
  }
}
