package dev.millrace.coordinator;

import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A log's records as full compaction would leave them: each key's last value, in the order written.
 * A shard is loaded from these, so it makes no difference how far compaction had come, or that it
 * went on while the log was read.
 */
final class LatestRecords<E> {
  private final CoordinatorRecordSerde<E> serde;
  private final Map<Object, E> latest = new LinkedHashMap<>();

  /** The last values from before the loss, which lost records may have replaced. */
  private final Map<Object, E> doubtful = new LinkedHashMap<>();

  private @Nullable String loss;

  LatestRecords(CoordinatorRecordSerde<E> serde) {
    this.serde = serde;
  }

  void add(E record) {
    Object key = serde.compactionKey(record);
    doubtful.remove(key);
    latest.remove(key);
    if (!serde.isTombstone(record)) {
      latest.put(key, record);
    }
  }

  /** The records that come next in the log cannot be read, and may have had any key. */
  void addLoss(String description) {
    loss = description;
    doubtful.putAll(latest);
    latest.clear();
  }

  /** The values that no lost record can have replaced. */
  Collection<E> certain() {
    return latest.values();
  }

  /** The calls that load a shard. */
  Iterator<Runnable> replaySteps(CoordinatorShard<E> shard) {
    return Stream.concat(
            Stream.concat(
                steps(Stream.ofNullable(loss), shard::onLostRecords),
                steps(doubtful.values().stream(), shard::replayDoubtful)),
            steps(certain().stream(), shard::replay))
        .iterator();
  }

  private static <T> Stream<Runnable> steps(Stream<T> values, Consumer<T> step) {
    return values.map(value -> () -> step.accept(value));
  }
}
