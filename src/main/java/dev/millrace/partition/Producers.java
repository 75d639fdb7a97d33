package dev.millrace.partition;

import dev.millrace.log.LogState;
import dev.millrace.model.StartupException;
import dev.millrace.partition.PartitionRequest.ActiveProducer;
import dev.millrace.partition.Producer.Stored;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The producers and idempotency keys that one partition has seen lately. A producer that it has
 * forgotten may go on at any sequence number, as in Kafka.
 *
 * <pre>
 * snapshot: version (1), then for each producer
 *   id (8), epoch (2), next sequence (4), last write (8), batch count (1), then for each batch
 *     base sequence (4), last offset delta (4), base offset (8), max timestamp (8)
 * </pre>
 */
final class Producers implements LogState {
  private static final byte VERSION = 1;

  /** Beyond this many, the producer that has been silent longest is forgotten. */
  static final int MAX_PRODUCERS = 100_000;

  // Both are in order of last write, so that what expires is at the head.
  private final Map<Long, Producer> clients = new LinkedHashMap<>();
  private final Map<Long, Producer> keys = new LinkedHashMap<>();

  @Nullable Producer find(long id) {
    return tableOf(id).get(id);
  }

  int keyCount() {
    return keys.size();
  }

  /**
   * Notes that a batch could not be stored. Were its producer still unknown, the batch behind it
   * would be let in first, and this one's retry refused for good.
   */
  void awaitRetryOf(Batch batch, long nowMs) {
    long id = batch.producerId();
    if (batch.hasProducer() && !KeyedWrite.isKeyed(id) && !clients.containsKey(id)) {
      remember(id, new Producer(batch.producerEpoch(), batch.baseSequence(), nowMs, List.of()));
    }
  }

  void expire(long nowMs, long producerLifetimeMs) {
    forgetBefore(clients, nowMs - producerLifetimeMs);
    forgetBefore(keys, nowMs - KeyedWrite.LIFETIME_MS);
  }

  List<ActiveProducer> describe() {
    List<ActiveProducer> active = new ArrayList<>();
    clients.forEach(
        (id, producer) -> {
          if (!producer.recent().isEmpty()) {
            int lastSequence = (producer.nextSequence() - 1) & Integer.MAX_VALUE;
            active.add(
                new ActiveProducer(
                    id, producer.epoch(), lastSequence, producer.last().maxTimestamp(), -1, -1));
          }
        });
    return active;
  }

  @Override
  public void apply(Batch header, long nowMs) {
    if (header.hasProducer()) {
      long id = header.producerId();
      remember(id, Producer.after(tableOf(id).remove(id), header, nowMs));
    }
  }

  @Override
  public byte[] snapshot() {
    ByteBuf out = Unpooled.buffer().writeByte(VERSION);
    clients.forEach((id, producer) -> write(id, producer, out));
    keys.forEach((id, producer) -> write(id, producer, out));
    return ByteBufUtil.getBytes(out);
  }

  @Override
  public void restore(byte[] snapshot) {
    reset();
    ByteBuffer in = ByteBuffer.wrap(snapshot);
    byte version = in.get();
    if (version != VERSION) {
      throw new StartupException(
          "A partition's producer state has format %d, from a later release; this one reads format %d"
              .formatted(version, VERSION));
    }
    while (in.hasRemaining()) {
      remember(
          in.getLong(), new Producer(in.getShort(), in.getInt(), in.getLong(), readRecent(in)));
    }
  }

  @Override
  public void reset() {
    clients.clear();
    keys.clear();
  }

  @Override
  public Predicate<Batch> neededHeaders() {
    Map<Long, Producer> known = new HashMap<>(clients);
    known.putAll(keys);
    return header -> {
      Producer producer = known.get(header.producerId());
      return producer != null && producer.restsOn(header);
    };
  }

  private void remember(long id, Producer producer) {
    tableOf(id).put(id, producer);
    if (clients.size() > MAX_PRODUCERS) {
      clients.remove(clients.keySet().iterator().next());
    }
  }

  private Map<Long, Producer> tableOf(long id) {
    return KeyedWrite.isKeyed(id) ? keys : clients;
  }

  private static void forgetBefore(Map<Long, Producer> table, long timeMs) {
    Iterator<Producer> oldestFirst = table.values().iterator();
    while (oldestFirst.hasNext() && oldestFirst.next().lastWriteMs() < timeMs) {
      oldestFirst.remove();
    }
  }

  private static void write(long id, Producer producer, ByteBuf out) {
    out.writeLong(id).writeShort(producer.epoch()).writeInt(producer.nextSequence());
    out.writeLong(producer.lastWriteMs()).writeByte(producer.recent().size());
    for (Stored stored : producer.recent()) {
      out.writeInt(stored.baseSequence()).writeInt(stored.lastOffsetDelta());
      out.writeLong(stored.baseOffset()).writeLong(stored.maxTimestamp());
    }
  }

  private static List<Stored> readRecent(ByteBuffer in) {
    int count = in.get();
    List<Stored> recent = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      recent.add(new Stored(in.getInt(), in.getInt(), in.getLong(), in.getLong()));
    }
    return recent;
  }
}
