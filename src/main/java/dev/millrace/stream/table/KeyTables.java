package dev.millrace.stream.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.RateLimitedLog;
import dev.millrace.stream.rows.TableKeys;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreException;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's key tables. One is opened for its first user, and closed some minutes after its last.
 * They all run on one loop, which only directs their work. Thread-safe.
 */
public final class KeyTables implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KeyTables.class);
  private static final long SWEEP_MS = 2000;
  private static final long CLOSE_AFTER_MS = 300_000;
  private static final int MAX_OPEN_WITHOUT_USERS = 256;

  /** A table that did not fit is not begun again for this long. */
  private static final long REFUSAL_MS = 60_000;

  /** A store that an earlier run left is not loaded while the node starts. */
  private static final long FIRST_SWEEP_MS = 60_000;

  private static final long REPEATED_FAILURE_MS = 3_600_000;

  private record Failure(@Nullable SortedStore store, long atMs, BrokerException error) {}

  private final TableSettings settings;
  private final ViewMeters meters;
  private final TableCatalog catalog;
  private final TableJanitor janitor;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final Map<UUID, KeyTable> open = new ConcurrentHashMap<>();
  private final Map<UUID, BrokerException> refused = new ConcurrentHashMap<>();
  private volatile @Nullable Broker host;
  private volatile TableJanitor.Report report = TableJanitor.Report.NO_STORE;

  // Guarded by this.
  private @Nullable Failure lastFailure;

  // On the host's loop only.
  private boolean isSweepScheduled;

  public KeyTables(TableSettings settings, MeterRegistry registry) {
    this.settings = settings;
    meters = new ViewMeters(registry);
    catalog = new TableCatalog(settings, meters);
    janitor = new TableJanitor(catalog, settings, open::containsKey);
    meters.gauge("millrace.view.tables", "Key tables that follow their topics", open::size);
    meters.gauge(
        "millrace.view.table.bytes",
        "What the key tables take on disk",
        () -> report.bytes().values().stream().mapToLong(Long::longValue).sum());
  }

  /** Offers the broker's loop to run the tables. The first offer is taken. Call on that loop. */
  public synchronized void offerHost(Broker broker) {
    if (host == null) {
      host = broker;
      broker.loop().after(Math.min(FIRST_SWEEP_MS, settings.unusedMs()), this::scheduleSweep);
    }
  }

  /** The topic's table, for the caller to release. The caller checks who may read the topic. */
  public synchronized KeyTable acquire(UUID topicId) {
    BrokerException refusal = refused.get(topicId);
    if (refusal != null) {
      throw refusal;
    }
    KeyTable table = open.computeIfAbsent(topicId, id -> new KeyTable(this, host(), id));
    table.users++;
    return table;
  }

  public ViewMeters meters() {
    return meters;
  }

  /** Blocks until the tables are on disk. Call once the loops have stopped. */
  @Override
  public void close() {
    catalog.close();
  }

  static BrokerException unavailable(String reason) {
    return new BrokerException(ErrorCode.OFFSET_NOT_AVAILABLE, reason);
  }

  TableSettings settings() {
    return settings;
  }

  long sizeOf(UUID topicId) {
    return report.bytes().getOrDefault(topicId, 0L);
  }

  synchronized void release(KeyTable table) {
    table.users--;
    table.releasedMs = loop().monotonicMs();
  }

  Future<TableFile> open(Topic topic) {
    scheduleSweep();
    long nowMs = loop().nowMs();
    return loop()
        .diskWorkers()
        .run(
            () -> {
              try {
                return catalog.open(topic, nowMs);
              } catch (StoreException failure) {
                throw cannotKeepTables(failure);
              }
            });
  }

  /** The table's feeder has stopped. The topic gets no other table until this one is put away. */
  void onStopped(KeyTable table, @Nullable TableFile file, boolean discards) {
    Topic topic = host().topics().metadata(Principal.NODE).find(table.topicId());
    long nowMs = loop().nowMs();
    loop()
        .diskWorkers()
        .run(
            () -> {
              if (file != null && (discards || topic == null)) {
                TableKeys keys = file.state().header().keys();
                catalog.drop(file.store(), table.topicId(), keys);
                file.store().reclaim(keys.first(), keys.last());
              } else if (file != null && topic != null) {
                file.edit(topic, nowMs, onlyTheTimeOfUse -> {});
              }
              return table;
            })
        .onComplete(unused -> open.remove(table.topicId(), table));
  }

  /** Call on any thread. Returns the error for whoever met the failure. */
  BrokerException onStoreFailed(@Nullable SortedStore store, StoreException failure) {
    BrokerException cause = errorFor(store, failure);

    loop()
        .execute(
            () -> {
              open.values().forEach(table -> table.closeIfIn(store, cause));
              loop()
                  .diskWorkers()
                  .run(
                      () -> {
                        catalog.discard(store, failure);
                        return cause;
                      });
            });
    return cause;
  }

  /** A store that fails again soon, as on a full disk, would keep its readers waiting for good. */
  private synchronized BrokerException errorFor(
      @Nullable SortedStore store, StoreException failure) {
    if (lastFailure == null || lastFailure.store() != store) {
      long nowMs = loop().monotonicMs();
      boolean isRepeated = lastFailure != null && nowMs - lastFailure.atMs() < REPEATED_FAILURE_MS;
      lastFailure =
          new Failure(
              store,
              nowMs,
              isRepeated
                  ? cannotKeepTables(failure)
                  : unavailable("This node's key tables are being rebuilt"));
    }
    return lastFailure.error();
  }

  private BrokerException cannotKeepTables(StoreException failure) {
    String message = "This node cannot keep key tables: " + failure.getMessage();
    warnings.warn(message);
    return new BrokerException(ErrorCode.KAFKA_STORAGE_ERROR, message);
  }

  void logRebuild(UUID topicId, String reason) {
    Topic topic = host().topics().metadata(Principal.NODE).find(topicId);
    if (topic != null) {
      LOG.info("The key table of {} is rebuilt, because {}", topic.name(), reason);
    }
  }

  private void scheduleSweep() {
    if (!isSweepScheduled) {
      isSweepScheduled = true;
      loop().after(SWEEP_MS, this::sweep);
    }
  }

  /** Repeats for as long as there is a store. */
  private void sweep() {
    closeUnused();
    Metadata metadata = host().topics().metadata(Principal.NODE);
    long nowMs = loop().nowMs();
    loop()
        .diskWorkers()
        .run(() -> sweepStore(metadata, nowMs))
        .onSuccess(this::onSwept)
        .onComplete(
            result -> {
              isSweepScheduled = false;
              if (result.failed() || !report.bytes().isEmpty() || !open.isEmpty()) {
                scheduleSweep();
              }
            });
  }

  /** On a worker. */
  private TableJanitor.Report sweepStore(Metadata metadata, long nowMs) throws IOException {
    try {
      return janitor.sweep(topicId -> metadata.find(topicId) != null, nowMs);
    } catch (StoreException failure) {
      throw onStoreFailed(catalog.current(), failure);
    }
  }

  private synchronized void closeUnused() {
    long cutoffMs = loop().monotonicMs() - Math.min(CLOSE_AFTER_MS, settings.unusedMs());
    List<KeyTable> unused =
        open.values().stream()
            .filter(table -> table.users == 0)
            .sorted(Comparator.comparingLong(table -> table.releasedMs))
            .toList();
    for (int i = 0; i < unused.size(); i++) {
      if (report.isTooLarge()
          || unused.get(i).releasedMs <= cutoffMs
          || i < unused.size() - MAX_OPEN_WITHOUT_USERS) {
        unused.get(i).close(unavailable("The topic's key table was closed"), false);
      }
    }
  }

  /** If closing the unused tables has not made room, the largest table has to go. */
  private void onSwept(TableJanitor.Report latest) {
    boolean wasTooLarge = report.isTooLarge();
    report = latest;
    Optional<KeyTable> largest =
        open.values().stream().max(Comparator.comparingLong(table -> sizeOf(table.topicId())));
    boolean allInUse = open.values().stream().noneMatch(KeyTable::isClosed);
    if (wasTooLarge && latest.isTooLarge() && allInUse && largest.isPresent()) {
      String message =
          ("The topic's key table does not fit: this node's tables may take %d bytes, which is"
                  + " views.max-bytes or half of the disk's free space")
              .formatted(latest.limitBytes());
      var cause = new BrokerException(ErrorCode.MESSAGE_TOO_LARGE, message);
      UUID topicId = largest.get().topicId();
      warnings.warn(message);
      refused.put(topicId, cause);
      loop().after(REFUSAL_MS, () -> refused.remove(topicId));
      largest.get().close(cause, true);
    }
  }

  private Broker host() {
    return requireNonNull(host);
  }

  private Loop loop() {
    return host().loop();
  }
}
