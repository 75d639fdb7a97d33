package dev.millrace.stream.table;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.rows.TableHeader;
import dev.millrace.stream.rows.TableKeys;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreException;
import dev.millrace.stream.store.StoreSession;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store that all of a node's tables share, and which tables it has. The store is opened on
 * first use, and removed with its last table. Thread-safe. Every method blocks.
 */
final class TableCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(TableCatalog.class);

  private final TableSettings settings;
  private final ViewMeters meters;
  private @Nullable SortedStore store;
  private boolean isClosed;

  TableCatalog(TableSettings settings, ViewMeters meters) {
    this.settings = settings;
    this.meters = meters;
  }

  /** The topic's table, which is empty if the store had none. */
  synchronized TableFile open(Topic topic, long nowMs) {
    try {
      return openTable(topic, nowMs);
    } catch (StoreException failure) {
      discard(store, failure);
      return openTable(topic, nowMs);
    }
  }

  /** Runs the work if there is a store on disk. No table is opened or dropped meanwhile. */
  synchronized void ifPresent(Consumer<SortedStore> work) {
    if (!isClosed && (store != null || Files.exists(settings.folder()))) {
      work.accept(store());
    }
  }

  synchronized @Nullable SortedStore current() {
    return store;
  }

  static Map<UUID, TableHeader> headersIn(SortedStore store) {
    try (StoreSession session = store.begin()) {
      return TableHeader.readAll(session);
    }
  }

  /** The table must not be open. */
  synchronized void drop(SortedStore from, UUID topicId, TableKeys keys) {
    change(
        from,
        session -> {
          session.delete(TableKeys.header(topicId));
          session.deleteRange(keys.first(), keys.last());
        });
  }

  /** Removes the store, unless it has been replaced already. */
  synchronized void discard(@Nullable SortedStore failed, StoreException cause) {
    if (failed == store && !isClosed) {
      LOG.warn(
          "The key tables in {} are rebuilt on use: {}", settings.folder(), cause.getMessage());
      remove();
    }
  }

  synchronized void remove() {
    closeStore();
    try {
      if (Files.exists(settings.folder())) {
        MoreFiles.deleteRecursively(settings.folder(), RecursiveDeleteOption.ALLOW_INSECURE);
      }
    } catch (IOException failure) {
      LOG.warn("Cannot remove {}: {}", settings.folder(), failure.toString());
    }
  }

  synchronized void close() {
    isClosed = true;
    closeStore();
  }

  private void closeStore() {
    if (store != null) {
      store.close();
      store = null;
    }
  }

  private TableFile openTable(Topic topic, long nowMs) {
    SortedStore opened = store();
    Map<UUID, TableHeader> headers = headersIn(opened);
    TableHeader header = headers.get(topic.id());
    if (header == null) {
      int number = headers.values().stream().mapToInt(TableHeader::number).max().orElse(0) + 1;
      header = TableHeader.empty(number, nowMs);
      meters.onBuild();
    }
    TableFile file;
    try (StoreSession session = opened.begin()) {
      file = new TableFile(opened, TableState.read(session, topic, header));
    }
    file.edit(topic, nowMs, onlyTheHeader -> {});
    return file;
  }

  private SortedStore store() {
    if (isClosed) {
      throw KeyTables.unavailable("The node is stopping");
    }
    if (store == null) {
      store = SortedStore.open(settings.folder(), settings.cacheBytes());
      change(store, TableCatalog::requireVersion);
    }
    return store;
  }

  private static void requireVersion(StoreSession session) {
    byte[] version = {TableKeys.FORMAT_VERSION};
    byte[] stored = session.get(TableKeys.version());
    if (stored != null && !Arrays.equals(stored, version)) {
      throw new StoreException("another release wrote them", null);
    }
    session.put(TableKeys.version(), version);
  }

  private static void change(SortedStore store, Consumer<StoreSession> change) {
    StoreSession session = store.begin();
    try (session) {
      change.accept(session);
    }
    store.commit(session);
  }
}
