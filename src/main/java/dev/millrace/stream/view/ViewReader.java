package dev.millrace.stream.view;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.rows.TableState;
import dev.millrace.stream.table.KeyTable;
import io.vertx.core.Future;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** One subscription's use of its topic's key table. One call at a time, on its loop. */
public final class ViewReader {
  private final ViewSources sources;
  private final Loop loop;
  private final UUID topicId;
  private final Selection selection;
  private final RowFinder finder;
  private @Nullable KeyTable table;
  private boolean hasRead;
  private boolean hasReadDiverged;

  public ViewReader(ViewSources sources, UUID topicId, Selection selection) {
    this.sources = sources;
    this.topicId = topicId;
    this.selection = selection;
    loop = sources.broker().loop();
    finder = new RowFinder(selection.filter());
  }

  /** Completes once the table has all that is committed now. Call first, and after any failure. */
  public Future<TableState> sync() {
    return Futures.attempt(
        () -> {
          if (table != null && table.isClosed()) {
            hasReadDiverged |= hasRead && table.hasDiverged();
            close();
          }
          if (table == null) {
            table = sources.tables().acquire(topicId);
          }
          return sources.await(table, topicId, finder.fields());
        });
  }

  /** Whether the reader was sent records that the log may not have. Says so once. */
  public boolean takeDiverged() {
    boolean diverged = hasReadDiverged;
    hasReadDiverged = false;
    return diverged;
  }

  /**
   * The next blocks from these positions.
   *
   * @param firstPartition the partition to begin with
   */
  public Future<ViewRead> read(
      SortedMap<Integer, ViewPosition> positions,
      boolean mayHoldMore,
      int firstPartition,
      long credit) {
    KeyTable current = table();
    hasRead = true;
    var request =
        new BlockRenderer.Request(
            selection, new TreeMap<>(positions), mayHoldMore, firstPartition, credit);
    Callable<ViewRead> job =
        () ->
            current.read(
                snapshot ->
                    new BlockRenderer(
                            current, snapshot, finder, sources.cache(), request, loop::monotonicMs)
                        .read());
    return selection.isIndexed() && !finder.scansAll()
        ? sources.permits().table().run(loop, () -> loop.diskWorkers().run(job))
        : sources.permits().unindexed().run(loop, () -> loop.backgroundWorkers().run(job));
  }

  public KeyTable table() {
    return requireNonNull(table);
  }

  public void close() {
    if (table != null) {
      table.release();
      table = null;
    }
  }
}
