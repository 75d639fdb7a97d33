package dev.millrace.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.rpc.Retries;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.stream.view.ViewPosition;
import dev.millrace.stream.view.ViewRead;
import dev.millrace.stream.view.ViewReader;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Catches a view up from its topic's key table. What a record means for a view can depend on its
 * offsets in the other partitions, so all its cursors go live together, at one state of the table,
 * and leave together.
 */
final class ViewCatchUp implements CatchUp {
  private final Subscription subscription;
  private final SubscriptionContext context;
  private final UUID topicId;
  private final ViewReader reader;
  private final Map<Integer, ViewToken.Bounds> bounds = new HashMap<>();

  /** See {@link ViewPosition#inexactEnd}. Empty for a reader that began with its own token. */
  private final Map<Integer, Long> inexactEnds = new HashMap<>();

  /** Changes with the assignment, and so outdates a read in progress. */
  private int version;

  /** See {@link ViewToken#run}. A group has none, since its commits are in the same copy. */
  private long run;

  private int firstPartition;
  private int consecutiveFailures;
  private boolean needsSync = true;
  private boolean needsReset;
  private boolean isBusy;
  private boolean isFinished;
  private boolean awaitsCredit;
  private boolean awaitsAllPartitions;
  private boolean isClosed;

  ViewCatchUp(Subscription subscription, SubscriptionContext context, UUID topicId) {
    this.subscription = subscription;
    this.context = context;
    this.topicId = topicId;
    reader = new ViewReader(context.views(), topicId, subscription.selection());
  }

  @Override
  public void add(List<PartitionCursor> added, StartOffsets start) {
    ViewToken token = Objects.requireNonNullElse(start.view(), ViewToken.UNKNOWN);
    added.forEach(cursor -> bounds.put(cursor.index(), token.of(cursor.index())));
    run = run == 0 ? token.run() : run;
    if (!token.isExact()) {
      inexactEnds.putAll(start.ends());
    }
    needsReset |= !token.suits(topicId, subscription.selection());
    version++;
    needsSync = true;
    awaitsAllPartitions = false;
    leaveFeed();
  }

  @Override
  public void remove(PartitionCursor cursor) {
    bounds.remove(cursor.index());
    version++;
  }

  @Override
  public void onFellBehind(PartitionCursor cursor) {
    leaveFeed();
    resume();
  }

  @Override
  public void onDetached(PartitionCursor cursor) {
    onFellBehind(cursor);
  }

  @Override
  public void onCredit() {
    awaitsCredit = false;
  }

  @Override
  public void resume() {
    if (isClosed
        || isBusy
        || isFinished
        || awaitsCredit
        || awaitsAllPartitions
        || bounds.isEmpty()
        || subscription.sink().room() == 0) {
      return;
    }
    isBusy = true;
    int readVersion = version;
    Future<?> step =
        needsSync
            ? reader
                .sync()
                .compose(this::checkEpochs)
                .onSuccess(ifCurrent(readVersion, this::onSynced))
            : reader
                .read(positions(), isInGroup(), firstPartition, subscription.credit())
                .onSuccess(ifCurrent(readVersion, this::onRead));
    step.onComplete(unused -> goOn(), this::onFailed);
  }

  @Override
  public void close() {
    isClosed = true;
    reader.close();
  }

  private <T> Handler<T> ifCurrent(int readVersion, Consumer<T> handler) {
    return result -> {
      if (readVersion == version) {
        handler.accept(result);
      }
    };
  }

  private void goOn() {
    isBusy = false;
    subscription.resume();
  }

  private void onFailed(Throwable cause) {
    if (Retries.isRetriable(cause)) {
      needsSync = true;
      context.broker().loop().after(Retries.delayMs(consecutiveFailures++), this::goOn);
    } else {
      subscription.fail(cause);
    }
  }

  private Future<TableState> checkEpochs(TableState table) {
    List<Future<Boolean>> checks = new ArrayList<>();
    checks.add(context.views().hasHadRun(run));
    positions()
        .forEach(
            (index, at) ->
                checks.add(
                    context
                        .views()
                        .isInLog(
                            table,
                            index,
                            at.cut(),
                            requireNonNull(bounds.get(index)).leaderEpoch())));
    return Future.all(checks)
        .onSuccess(unused -> needsReset |= !checks.stream().allMatch(Future::result))
        .map(table);
  }

  /** A token must name an epoch before the reader is sent any of its records. */
  private void noteEpochs(TableState table) {
    List<Integer> changed = new ArrayList<>();
    for (int index : List.copyOf(bounds.keySet())) {
      ViewToken.Bounds old = bounds.get(index);
      int epoch = table.partition(index).leaderEpoch();
      if (old != null && epoch > old.leaderEpoch()) {
        bounds.put(index, old.inEpoch(epoch));
        changed.add(index);
      }
    }
    if (isInGroup()) {
      for (int index : changed) {
        if (bounds.containsKey(index)) {
          sendToken(subscription.cursor(index));
        }
      }
    } else if (!changed.isEmpty() || (run != 0 && run != context.views().lastRun())) {
      run = context.views().lastRun();
      sendToken(
          subscription.cursor(
              changed.isEmpty() ? Collections.min(bounds.keySet()) : changed.get(0)));
    }
  }

  private void sendToken(PartitionCursor cursor) {
    long fingerprint = inexactEnds.isEmpty() ? subscription.selection().fingerprint(topicId) : 0;
    cursor.markReported();
    subscription
        .sink()
        .onViewToken(cursor.index(), cursor.offset(), new ViewToken(fingerprint, run, bounds));
  }

  private void onSynced(TableState table) {
    needsSync = false;
    if (reader.takeDiverged() || needsReset) {
      needsReset = false;
      reset(table);
    }
  }

  private void onRead(ViewRead read) {
    consecutiveFailures = 0;
    TableState table = read.table();
    if (isInGroup() && table.hasSplitKeys()) {
      awaitsAllPartitions = bounds.size() < table.partitions().size();
      subscription.sink().onSplitKeys();
    }
    if (awaitsAllPartitions || isClosed) {
      return;
    }
    if (read.isLost() && table.hasHistoryAtEnds()) {
      reset(table);
    } else if (read.isLost()) {
      needsSync = true;
    } else {
      int readVersion = version;
      noteEpochs(table);
      if (readVersion == version && deliver(read) && read.isAtEnd()) {
        finish(table);
      }
    }
  }

  /** Returns whether the reader took all. */
  private boolean deliver(ViewRead read) {
    int readVersion = version;
    Set<Integer> cutShort = new HashSet<>();
    for (ViewRead.Block block : read.blocks()) {
      if (cutShort.contains(block.partition())) {
        continue;
      }
      // A block may send a record that the reader has passed in silence in another partition. A
      // resume from before that record would not know that it is held.
      if (read.table().hasSplitKeys() && !(reportAll() && readVersion == version)) {
        return false;
      }
      firstPartition = block.partition() + 1;
      PartitionCursor cursor = subscription.cursor(block.partition());
      boolean isWhole =
          block.isExpiry()
              ? deliverExpired(cursor, block.records())
              : subscription.deliverCaughtUp(cursor, block.records());
      if (readVersion != version) {
        return false;
      }
      if (!isWhole) {
        cutShort.add(block.partition());
        awaitsCredit = subscription.credit() == 0;
        // The later blocks took this one for delivered.
        if (block.isExpiry() || read.table().hasSplitKeys()) {
          return false;
        }
      }
    }
    return cutShort.isEmpty() && readVersion == version;
  }

  /** Tells the reader how far it is in each partition. Returns whether there was room. */
  private boolean reportAll() {
    List<PartitionCursor> cursors = subscription.cursors();
    cursors.forEach(cursor -> subscription.progress().report(cursor, true));
    return cursors.stream().allMatch(PartitionCursor::isReported);
  }

  /** These lie behind the reader, so they move the start in its token and not its offset. */
  private boolean deliverExpired(PartitionCursor cursor, RenderedRecords expired) {
    int count = subscription.takeRoom(expired.count());
    if (count == 0 && expired.count() > 0) {
      return false;
    }
    long start = count < expired.count() ? expired.offset(count) : expired.next();
    bounds.compute(
        cursor.index(),
        (index, old) ->
            new ViewToken.Bounds(start, requireNonNull(old).snapshotEnd(), old.leaderEpoch()));
    if (count > 0) {
      cursor.markReported();
      subscription
          .sink()
          .onRecords(cursor.index(), expired.at(cursor.offset()), 0, count, cursor.offset());
    }
    if (subscription.isAssigned(cursor)) {
      cursor.skipTo(start);
      sendToken(cursor);
    }
    return count == expired.count();
  }

  private void finish(TableState table) {
    isFinished = true;
    if (subscription.scope() != Subscription.Scope.UNTIL_END) {
      boolean isLive = true;
      for (PartitionCursor cursor : subscription.cursors()) {
        isLive =
            isLive
                && cursor.follow(
                    context.feeds().feed(topicId, reader.table()),
                    subscription.liveReader(),
                    cursor.offset());
      }
      // Checked last: for any later change, the table will detach the followers.
      if (!isLive || !reader.table().hasSameBoundsAs(table)) {
        leaveFeed();
      }
    }
    reportAll();
    if (!isClosed) {
      subscription.sink().onCaughtUp();
    }
  }

  private void leaveFeed() {
    if (isFinished) {
      subscription.cursors().forEach(PartitionCursor::unfollow);
    }
    isFinished = false;
    awaitsCredit = false;
  }

  private void reset(TableState table) {
    context.views().tables().meters().onReset();
    inexactEnds.clear();
    run = 0;
    SortedMap<Integer, ViewPosition> fresh = new TreeMap<>();
    bounds
        .keySet()
        .forEach(index -> fresh.put(index, ViewPosition.snapshotOf(table.partition(index))));
    StartOffsets start =
        ViewPosition.toStart(fresh, table).readBy(topicId, subscription.selection());
    bounds.replaceAll((index, old) -> requireNonNull(start.view()).of(index));
    fresh.forEach((index, at) -> subscription.cursor(index).restartAt(at.offset()));
    subscription.sink().onReset(start);
  }

  private SortedMap<Integer, ViewPosition> positions() {
    SortedMap<Integer, ViewPosition> positions = new TreeMap<>();
    bounds.forEach(
        (index, at) -> {
          PartitionCursor cursor = subscription.cursor(index);
          cursor.skipTo(at.start());
          positions.put(
              index,
              new ViewPosition(
                  at.start(),
                  cursor.offset(),
                  at.snapshotEnd(),
                  inexactEnds.getOrDefault(index, 0L)));
        });
    return positions;
  }

  private boolean isInGroup() {
    return subscription.scope() == Subscription.Scope.ASSIGNED_PARTITIONS;
  }
}
