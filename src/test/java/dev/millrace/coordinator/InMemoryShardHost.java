package dev.millrace.coordinator;

import dev.millrace.bus.Clock;
import dev.millrace.record.RecordContents;
import java.util.ArrayList;
import java.util.List;

/** What a coordinator under test runs on: a clock that the test moves, and a log in memory. */
public abstract class InMemoryShardHost<E> implements Clock {
  public final List<E> log = new ArrayList<>();

  private final CoordinatorRecordSerde<E> serde;
  private long nowMs = 1_000_000;

  protected InMemoryShardHost(CoordinatorRecordSerde<E> serde) {
    this.serde = serde;
  }

  @Override
  public long monotonicMs() {
    return nowMs;
  }

  @Override
  public long wallMs() {
    return nowMs;
  }

  /** Encodes and decodes the record, so that the log holds only what would survive. */
  public void store(E entry) {
    RecordContents bytes = serde.encode(entry, nowMs);
    log.add(serde.decode(bytes.key(), bytes.value()));
  }

  protected void advanceClock(long ms) {
    nowMs += ms;
  }

  /** Each key's last record, and no tombstones. */
  protected Iterable<E> compacted() {
    var latest = new LatestRecords<>(serde);
    log.forEach(latest::add);
    return latest.certain();
  }

  /** Loads the shard as if damage had taken the records at these indexes of the log. */
  protected void replayWithout(int from, int to, CoordinatorShard<E> shard) {
    var latest = new LatestRecords<>(serde);
    log.subList(0, from).forEach(latest::add);
    latest.addLoss("Records are lost");
    log.subList(to, log.size()).forEach(latest::add);
    latest.replaySteps(shard).forEachRemaining(Runnable::run);
  }
}
