package dev.millrace.stream.table;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loop;
import dev.millrace.filter.IndexField;
import dev.millrace.model.BrokerException;
import dev.millrace.model.PartitionId;
import dev.millrace.stream.live.LiveSource;
import dev.millrace.stream.live.SpanListener;
import dev.millrace.stream.live.SpanListeners;
import dev.millrace.stream.rows.TableSnapshot;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreException;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A topic's key table on this node, which follows the log while it is open. Any thread may use it.
 * Once it is closed, whatever waits for it fails, with a retriable error if {@link
 * KeyTables#acquire} will give a new one.
 */
public final class KeyTable implements LiveSource {
  private record Waiter(TableNeed need, CompletableFuture<TableState> result) {}

  private final KeyTables tables;
  private final Loop loop;
  private final UUID topicId;
  private final IndexUsage indexUsage;

  // On the table's loop only.
  private final SpanListeners listeners;
  private final List<Waiter> waiters = new ArrayList<>();
  private final TableFeeder feeder;

  /** Set once the stored table is known to agree with the log. */
  private volatile @Nullable TableFile file;

  private volatile @Nullable BrokerException closeCause;
  private volatile boolean hasDiverged;

  // Guarded by the registry.
  int users;
  long releasedMs;

  KeyTable(KeyTables tables, Broker broker, UUID topicId) {
    this.tables = tables;
    this.topicId = topicId;
    loop = broker.loop();
    indexUsage = new IndexUsage(loop::monotonicMs);
    listeners = new SpanListeners(topicId);
    feeder = new TableFeeder(this, tables, broker);
    loop.execute(feeder::start);
  }

  /**
   * Completes on the caller's loop, once the table has what is needed. Failing the promise ends the
   * wait.
   */
  public Promise<TableState> await(Loop caller, TableNeed need) {
    Promise<TableState> met = Promise.promise();
    TableFile current = file;
    if (current != null && !isClosed() && meets(current.state(), need)) {
      met.complete(current.state());
      return met;
    }
    var waiter = new Waiter(need, new CompletableFuture<>());
    var unused =
        waiter.result.whenComplete(
            (state, failure) ->
                caller.execute(
                    () -> {
                      if (failure == null) {
                        met.tryComplete(state);
                      } else {
                        met.tryFail(failure);
                      }
                    }));
    met.future().onFailure(waiter.result::completeExceptionally);
    loop.execute(
        () -> {
          if (!settle(waiter)) {
            waiters.add(waiter);
            feeder.onNeed(need);
          }
        });
    return met;
  }

  /** Call on a worker, after {@link #await}. */
  public <T> T read(Function<TableSnapshot, T> reader) {
    requireOpen();
    TableFile current = requireNonNull(file);
    try {
      return current.read(
          snapshot -> {
            // The table may have been dropped just before this snapshot, and look empty.
            requireOpen();
            T result = reader.apply(snapshot);
            tables.meters().onRowsRead(snapshot.rowsRead());
            return result;
          });
    } catch (StoreException failure) {
      throw tables.onStoreFailed(current.store(), failure);
    }
  }

  /** Whether the table is open, and no log start or leader epoch has changed since that state. */
  public boolean hasSameBoundsAs(TableState earlier) {
    return !isClosed() && requireNonNull(file).state().boundsVersion() == earlier.boundsVersion();
  }

  public boolean isClosed() {
    return closeCause != null;
  }

  /** Whether it was closed because what it has shown its readers may not be true of the log. */
  public boolean hasDiverged() {
    return hasDiverged;
  }

  /** Ends one {@link KeyTables#acquire}. */
  public void release() {
    tables.release(this);
  }

  @Override
  public void follow(SpanListener listener, PartitionId partition, long offset) {
    loop.execute(
        () -> {
          listeners.add(
              listener, partition.index(), offset, feeder.publishedEnd(partition.index()));
          if (isClosed()) {
            listeners.abandonAll();
          }
        });
  }

  @Override
  public void unfollow(SpanListener listener, PartitionId partition) {
    loop.execute(() -> listeners.remove(listener, partition.index()));
  }

  UUID topicId() {
    return topicId;
  }

  SpanListeners listeners() {
    return listeners;
  }

  IndexUsage indexUsage() {
    return indexUsage;
  }

  /** On the table's loop: the indexes that readers wait for. */
  List<IndexField> wantedFields() {
    return waiters.stream().flatMap(waiter -> waiter.need.fields().stream()).distinct().toList();
  }

  /** On the table's loop, after each step once the table can be trusted. */
  void onAdvanced(TableFile trusted) {
    file = trusted;
    waiters.removeIf(this::settle);
  }

  /** On the table's loop. {@code discards} drops what is stored too. */
  void close(BrokerException cause, boolean discards) {
    if (!isClosed()) {
      closeCause = cause;
      waiters.removeIf(this::settle);
      listeners.abandonAll();
      feeder.stop(discards);
    }
  }

  /** On the table's loop. */
  void closeIfIn(@Nullable SortedStore failed, BrokerException cause) {
    if (feeder.uses(failed)) {
      close(cause, false);
    }
  }

  /** On the table's loop. The next user starts the table afresh. */
  void rebuild(String reason, boolean isDiverged) {
    if (!isClosed()) {
      hasDiverged = isDiverged;
      tables.logRebuild(topicId, reason);
      close(KeyTables.unavailable("The topic's key table is being rebuilt"), true);
    }
  }

  private void requireOpen() {
    BrokerException cause = closeCause;
    if (cause != null) {
      throw cause;
    }
  }

  /** Returns whether the waiter is done. */
  private boolean settle(Waiter waiter) {
    BrokerException cause = closeCause;
    TableFile current = file;
    if (cause != null) {
      waiter.result.completeExceptionally(cause);
    } else if (current != null && meets(current.state(), waiter.need)) {
      waiter.result.complete(current.state());
    }
    return waiter.result.isDone();
  }

  private boolean meets(TableState state, TableNeed need) {
    indexUsage.onUsed(state, need.fields());
    return need.isMetBy(state, () -> indexUsage.canAdd(state));
  }
}
