package dev.millrace.coordinator;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A log's records as full compaction would leave them: each key's last value, in the order written.
 * A shard is loaded from these, so it makes no difference how far compaction had come, or that it
 * went on while the log was read.
 */
final class LatestRecords<E> implements Iterable<E> {
  private final CoordinatorRecordSerde<E> serde;
  private final Map<Object, E> latest = new LinkedHashMap<>();

  LatestRecords(CoordinatorRecordSerde<E> serde) {
    this.serde = serde;
  }

  void add(E record) {
    Object key = serde.compactionKey(record);
    latest.remove(key);
    if (!serde.isTombstone(record)) {
      latest.put(key, record);
    }
  }

  @Override
  public Iterator<E> iterator() {
    return latest.values().iterator();
  }
}
