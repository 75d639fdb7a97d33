package dev.millrace.stream.table;

import dev.millrace.metadata.Topic;
import dev.millrace.stream.rows.TableDraft;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreSession;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One table's part of the store, and the state that goes with it. Call on workers: any number may
 * read, but only one at a time may edit.
 */
final class TableFile {
  private final SortedStore store;
  private volatile TableState state;

  TableFile(SortedStore store, TableState state) {
    this.store = store;
    this.state = state;
  }

  SortedStore store() {
    return store;
  }

  /** May be called on a loop. */
  TableState state() {
    return state;
  }

  <T> T read(Function<TableSnapshot, T> reader) {
    TableState current;
    StoreSession session;
    synchronized (this) {
      current = state;
      session = store.begin();
    }
    try (session) {
      return reader.apply(new TableSnapshot(current, session));
    }
  }

  void edit(Topic topic, long nowMs, Consumer<TableDraft> editor) {
    StoreSession session = store.begin();
    TableState edited;
    try (session) {
      var draft = new TableDraft(state, session);
      editor.accept(draft);
      edited = draft.finish(topic, nowMs);
    }
    synchronized (this) {
      store.commit(session);
      state = edited;
    }
  }
}
