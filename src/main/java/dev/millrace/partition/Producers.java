package dev.millrace.partition;

import dev.millrace.log.Aborts;
import dev.millrace.log.LogState;
import dev.millrace.partition.PartitionRequest.ActiveProducer;
import dev.millrace.record.Batch;
import dev.millrace.record.Marker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The producers and idempotency keys that one partition has seen lately, and their transactions. A
 * producer that it has forgotten may go on at any sequence number, as in Kafka.
 */
final class Producers implements LogState {
  /** Beyond this many, the producer that has been silent longest is forgotten. */
  static final int MAX_PRODUCERS = 100_000;

  // Both are in order of last write, so that what expires is at the head.
  private final Map<Long, Producer> clients = new LinkedHashMap<>();
  private final Map<Long, Producer> keys = new LinkedHashMap<>();

  /** Those with an open transaction, oldest transaction first. They are never forgotten. */
  private final Map<Long, Producer> open = new LinkedHashMap<>();

  private Endings endings = new Endings();

  @Nullable Producer find(long id) {
    Producer producer = tableOf(id).get(id);
    return producer != null || open.isEmpty() ? producer : open.get(id);
  }

  int clientCount() {
    return clients.size();
  }

  int keyCount() {
    return keys.size();
  }

  /** The first offset of a transaction that has no committed marker, or the largest number. */
  long firstUnstableOffset() {
    long ended = endings.firstHeldBack();
    return open.isEmpty()
        ? ended
        : Math.min(ended, open.values().iterator().next().transacting().openedAt());
  }

  void onCommitted(long highWatermark) {
    endings.onCommitted(highWatermark);
  }

  /** No marker and no aborted record lies at or past this offset. */
  long afterLastMarker() {
    return endings.afterLastMarker();
  }

  /**
   * Notes that a batch could not be stored. Were its producer still unknown, the batch behind it
   * would be let in first, and this one's retry refused for good.
   */
  void awaitRetryOf(Batch batch, long nowMs) {
    long id = batch.producerId();
    if (batch.hasProducer() && !batch.isControl() && !KeyedWrite.isKeyed(id)) {
      Producer known = find(id);
      if (known == null || known.givesWayTo(batch)) {
        remember(id, Producer.awaiting(batch, nowMs));
      }
    }
  }

  /** Notes the voucher that the producer's transaction was opened with. */
  void vouch(long id, long position) {
    open.computeIfPresent(id, (same, known) -> known.with(known.transacting().vouchedAt(position)));
  }

  void expire(long nowMs, long producerLifetimeMs) {
    forgetBefore(clients, nowMs - producerLifetimeMs);
    forgetBefore(keys, nowMs - KeyedWrite.LIFETIME_MS);
  }

  List<ActiveProducer> describe() {
    List<ActiveProducer> active = new ArrayList<>();
    for (Map<Long, Producer> table : List.of(clients, open)) {
      table.forEach(
          (id, producer) -> {
            if (producer.isStored()) {
              active.add(producer.describe(id));
            }
          });
    }
    return active;
  }

  @Override
  public void apply(Batch header, long nowMs) {
    if (!header.hasProducer()) {
      return;
    }
    long id = header.producerId();
    Producer before = tableOf(id).remove(id);
    if (header.isControl()) {
      before = before != null ? before : open.remove(id);
      Marker marker = Marker.of(header);
      endings.add(
          header, marker.commits(), before == null ? Transacting.NEVER : before.transacting());
      remember(id, Producer.afterMarker(before, header, marker, nowMs));
    } else {
      remember(id, Producer.after(before != null ? before : find(id), header, nowMs));
    }
  }

  /** Their markers may have been among the deleted batches, and their records are gone too. */
  @Override
  public void skipDeleted() {
    Map<Long, Producer> unknown = new LinkedHashMap<>(open);
    open.clear();
    unknown.forEach((id, producer) -> remember(id, producer.with(producer.transacting().closed())));
  }

  @Override
  public Aborts aborts() {
    return endings.aborts();
  }

  @Override
  public void forgetAbortsBelow(long markerOffset) {
    endings.forgetAbortsBelow(markerOffset);
  }

  @Override
  public byte[] snapshot() {
    boolean hasTransactions = endings.afterLastMarker() > 0 || !open.isEmpty();
    return ProducerFormat.write(hasTransactions, endings, List.of(clients, keys, open));
  }

  @Override
  public void restore(byte[] snapshot) {
    reset();
    endings = ProducerFormat.read(snapshot, this::remember);
  }

  @Override
  public void reset() {
    clients.clear();
    keys.clear();
    open.clear();
    endings = new Endings();
  }

  @Override
  public Predicate<Batch> neededHeaders() {
    Map<Long, Producer> known = new HashMap<>(clients);
    known.putAll(keys);
    known.putAll(open);
    return header -> {
      Producer producer = known.get(header.producerId());
      return producer != null && producer.restsOn(header);
    };
  }

  private void remember(long id, Producer producer) {
    (producer.transacting().isOpen() ? open : tableOf(id)).put(id, producer);
    if (clients.size() > MAX_PRODUCERS) {
      clients.remove(clients.keySet().iterator().next());
    }
  }

  private Map<Long, Producer> tableOf(long id) {
    return KeyedWrite.isKeyed(id) ? keys : clients;
  }

  private static void forgetBefore(Map<Long, Producer> table, long timeMs) {
    if (table.isEmpty()) {
      return;
    }
    Iterator<Producer> oldestFirst = table.values().iterator();
    while (oldestFirst.hasNext() && oldestFirst.next().lastWriteMs() < timeMs) {
      oldestFirst.remove();
    }
  }
}
