package dev.millrace.partition;

import dev.millrace.bus.Loop;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.EndWatch;
import dev.millrace.partition.PartitionRequest.Position;
import dev.millrace.partition.PartitionRequest.Read;
import dev.millrace.partition.PartitionRequest.Standing;
import dev.millrace.partition.PartitionRequest.Watch;
import dev.millrace.partition.PartitionRequest.WatchId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The readers that wait for records in one verticle's partitions. */
final class Watches {
  /** Further behind than this, a reader gains little from one trip less. */
  private static final int MAX_SAMPLED_RECORDS = 100;

  private final Loop loop;
  private final Partitions partitions;
  private final PartitionMeters meters;
  private final Map<WatchId, Waiting> waiting = new HashMap<>();

  Watches(Loop loop, Partitions partitions, PartitionMeters meters) {
    this.meters = meters;
    this.loop = loop;
    this.partitions = partitions;
  }

  Future<List<Standing>> begin(Watch watch) {
    var reader = new Waiting(watch);
    waiting.put(watch.id(), reader);
    partitions
        .whenSettled(watch.positions().stream().map(Position::partition))
        .onComplete(unused -> reader.begin());
    return reader.answer.future();
  }

  Future<Void> end(EndWatch request) {
    Waiting reader = waiting.get(request.id());
    if (reader != null) {
      reader.hurry();
    }
    return Future.succeededFuture();
  }

  /**
   * {@code isFinal} is for the answer, as opposed to a look at whether there is anything to say.
   */
  private Standing standingOf(Position position, boolean stableOnly, boolean isFinal) {
    try {
      Leader leader = partitions.leading(position.partition(), position.leaderEpoch());
      Partition partition = leader.partition();
      Lookups.requireInRange(partition, position.offset());
      // A reader that stops at the end must not take a new leader's watermark for the end.
      if (isFinal && position.offset() >= partition.bounds().end(stableOnly)) {
        Lookups.requireSettled(leader);
      }
      return new Standing.Open(partition.bounds(), null);
    } catch (Refusal refusal) {
      return new Standing.Closed(refusal.code(), refusal.getMessage());
    }
  }

  private final class Waiting implements Leader.Watcher {
    private final Watch watch;
    private final Promise<List<Standing>> answer = Promise.promise();
    private final List<Leader> watched = new ArrayList<>();
    private boolean hurried;
    private long bytes;
    private long timer;

    Waiting(Watch watch) {
      this.watch = watch;
    }

    void begin() {
      List<Standing> standings = standings(false);
      if (hurried || watch.waitMs() <= 0 || watch.positions().isEmpty() || hasNews(standings)) {
        finish();
        return;
      }
      for (Position position : watch.positions()) {
        Leader leader = partitions.leading(position.partition(), position.leaderEpoch());
        leader.watch(this);
        watched.add(leader);
      }
      timer = loop.after(watch.waitMs(), this::hurry);
    }

    @Override
    public void onCommitted(long committedBytes) {
      if (!watch.stableOnly()) {
        count(committedBytes);
      }
    }

    @Override
    public void onStable(long stableBytes) {
      if (watch.stableOnly()) {
        count(stableBytes);
      }
    }

    private void count(long arrivedBytes) {
      bytes += Math.max(arrivedBytes, 1);
      if (bytes >= watch.wakeAfterBytes()) {
        hurry();
      }
    }

    @Override
    public void onClosed() {
      hurry();
    }

    void hurry() {
      hurried = true;
      if (!watched.isEmpty()) {
        loop.cancel(timer);
        watched.forEach(leader -> leader.unwatch(this));
        watched.clear();
        // Later in the turn, so that one answer covers all the partitions that were written in it.
        loop.endOfTurn(this::finish);
      }
    }

    private void finish() {
      waiting.remove(watch.id(), this);
      List<Standing> standings = standings(true);
      sample(standings).onComplete(unused -> answer.complete(standings));
    }

    /** A reader at the end of a partition would next ask for just these records. */
    private Future<?> sample(List<Standing> standings) {
      for (int i = 0; i < standings.size() && watch.sampleBytes() > 0; i++) {
        Position at = watch.positions().get(i);
        long count = recordsAfter(at, standings.get(i));
        if (count > MAX_SAMPLED_RECORDS) {
          break;
        }
        if (count > 0) {
          return sample(at, standings, i);
        }
      }
      return Future.succeededFuture();
    }

    /** Only all of them can stand for the reader's own read. */
    private Future<?> sample(Position at, List<Standing> standings, int index) {
      var read =
          new Read(
              at.partition(),
              at.leaderEpoch(),
              at.offset(),
              watch.sampleBytes(),
              false,
              watch.stableOnly());
      return partitions
          .whenOpen(at.partition(), partition -> Lookups.read(partition, read))
          .map(
              chunk -> {
                if (chunk.nextOffset() < chunk.bounds().end(watch.stableOnly())) {
                  chunk.payload().release();
                } else {
                  meters.read(read, chunk);
                  standings.set(index, new Standing.Open(chunk.bounds(), chunk));
                }
                return chunk;
              });
    }

    private long recordsAfter(Position position, Standing standing) {
      return standing instanceof Standing.Open open
          ? open.bounds().end(watch.stableOnly()) - position.offset()
          : 0;
    }

    private List<Standing> standings(boolean isFinal) {
      List<Standing> standings = new ArrayList<>(watch.positions().size());
      watch
          .positions()
          .forEach(position -> standings.add(standingOf(position, watch.stableOnly(), isFinal)));
      return standings;
    }

    private boolean hasNews(List<Standing> standings) {
      for (int i = 0; i < standings.size(); i++) {
        if (standings.get(i) instanceof Standing.Closed
            || recordsAfter(watch.positions().get(i), standings.get(i)) > 0) {
          return true;
        }
      }
      return false;
    }
  }
}
