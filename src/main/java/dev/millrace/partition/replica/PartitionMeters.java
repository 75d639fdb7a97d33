package dev.millrace.partition.replica;

import dev.millrace.metadata.MetadataView;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.partition.repair.DamageMeters;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** The metrics of a node's partitions. */
public final class PartitionMeters {
  /** What has gone through the partitions of a topic while this node led them. */
  public record Traffic(
      LongAdder recordsIn, LongAdder bytesIn, LongAdder recordsOut, LongAdder bytesOut) {
    private Traffic() {
      this(new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder());
    }
  }

  private final Counter recordsIn;
  private final Counter bytesIn;
  private final Counter bytesOut;
  private final Counter movedBytes;
  private final Timer flushes;
  private final DamageMeters damage;
  private final LongAdder replicatedBytes = new LongAdder();
  private final Map<UUID, Traffic> byTopic = new ConcurrentHashMap<>();

  public PartitionMeters(MeterRegistry registry) {
    recordsIn =
        Counter.builder("millrace.records.in").description("Records stored").register(registry);
    bytesIn = Counter.builder("millrace.bytes.in").description("Bytes stored").register(registry);
    bytesOut = Counter.builder("millrace.bytes.out").description("Bytes read").register(registry);
    movedBytes =
        Counter.builder("millrace.move.bytes")
            .description("Bytes sent to moving replicas that are catching up")
            .register(registry);
    flushes =
        Timer.builder("millrace.flush")
            .description("Fsyncs of a log or of the write-ahead log")
            .register(registry);
    damage = new DamageMeters(registry);
  }

  public DamageMeters damage() {
    return damage;
  }

  /** See {@link DamageMeters#damagedRanges}. */
  public long damagedRanges() {
    return damage.damagedRanges();
  }

  public Traffic of(UUID topicId) {
    Traffic known = byTopic.get(topicId);
    return known != null ? known : byTopic.computeIfAbsent(topicId, unused -> new Traffic());
  }

  public void recordStored(UUID topicId, long records, long bytes) {
    recordsIn.increment((double) records);
    bytesIn.increment((double) bytes);
    Traffic traffic = of(topicId);
    traffic.recordsIn().add(records);
    traffic.bytesIn().add(bytes);
  }

  /** Batches are not parsed on their way out, so records are counted by offsets. */
  public void recordRead(Read request, ReadResult result) {
    int bytes = result.payload().size();
    bytesOut.increment(bytes);
    Traffic traffic = of(request.partition().topicId());
    traffic.recordsOut().add(result.nextOffset() - request.offset());
    traffic.bytesOut().add(bytes);
  }

  public long storedBytes() {
    return (long) bytesIn.count();
  }

  public void recordReplicated(long bytes) {
    replicatedBytes.add(bytes);
  }

  /** The bytes that the node has appended as a follower, up to a second ago. */
  public long replicatedBytes() {
    return replicatedBytes.sum();
  }

  public void recordMoved(long bytes) {
    movedBytes.increment((double) bytes);
  }

  public void recordSync(long nanos) {
    flushes.record(nanos, TimeUnit.NANOSECONDS);
  }

  public void removeDeletedTopics(MetadataView view) {
    byTopic.keySet().removeIf(topicId -> view.current().find(topicId) == null);
  }
}
