package dev.millrace.pipe.run;

import dev.millrace.broker.PipeReport.Counts;
import dev.millrace.pipe.define.Definition;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes what was read through the filter and the map to the sink, in order. A batch that the sink
 * rejects is halved until the record at fault stands alone.
 */
final class Delivery implements Source.Receiver {
  /** So that a bookmark fits in an offset's metadata. */
  private static final int MOST_MARKED = 100;

  /** {@code filtered} counts the records left out between the one before and this. */
  private record Parcel(Item read, Item mapped, int filtered) {}

  private final Job job;
  private final Transform transform;
  private final Sink sink;

  Delivery(Job job, Transform transform, Sink sink) {
    this.job = job;
    this.transform = transform;
    this.sink = sink;
  }

  @Override
  public void accept(Lane lane, List<Item> items, Position next) throws Exception {
    List<Parcel> parcels = new ArrayList<>();
    int filtered = 0;
    for (Item item : items) {
      if (lane.stored().dead().contains(item.after().offset() - 1)) {
        // A failure came between storing its letter and moving on. Resending delivers it.
        continue;
      }
      Item mapped;
      try {
        mapped = transform.apply(item);
      } catch (Rejected rejected) {
        if (!send(lane, parcels) || !giveUp(lane, item, filtered, rejected)) {
          return;
        }
        parcels.clear();
        filtered = 0;
        continue;
      }
      if (mapped == null) {
        filtered++;
        continue;
      }
      if (parcels.size() == sink.batch()) {
        if (!send(lane, parcels)) {
          return;
        }
        parcels.clear();
      }
      parcels.add(new Parcel(item, mapped, filtered));
      filtered = 0;
    }
    if (send(lane, parcels, next)) {
      job.vitals().count(new Counts(0, filtered, 0, 0));
    }
  }

  private boolean send(Lane lane, List<Parcel> parcels) throws Exception {
    return parcels.isEmpty() || send(lane, parcels, parcels.get(parcels.size() - 1).read().after());
  }

  /** False if the worker must stop, or has lost the lane. */
  private boolean send(Lane lane, List<Parcel> parcels, Position next) throws Exception {
    if (parcels.isEmpty() && next.equals(lane.position())) {
      return true;
    }
    if (!mayGoOn(lane)) {
      return false;
    }
    try {
      sink.write(lane, parcels.stream().map(Parcel::mapped).toList(), next);
      job.vitals()
          .count(
              new Counts(parcels.size(), parcels.stream().mapToLong(Parcel::filtered).sum(), 0, 0));
      return true;
    } catch (Rejected rejected) {
      if (parcels.isEmpty()) {
        throw rejected;
      }
      if (parcels.size() == 1) {
        return giveUp(lane, parcels.get(0).read(), parcels.get(0).filtered(), rejected)
            && send(lane, List.of(), next);
      }
      int half = parcels.size() / 2;
      return send(lane, parcels.subList(0, half))
          && send(lane, parcels.subList(half, parcels.size()), next);
    }
  }

  private boolean giveUp(Lane lane, Item item, int filtered, Rejected why) throws Exception {
    if (!mayGoOn(lane)) {
      return false;
    }
    String record =
        job.pipe().from() instanceof Definition.FromTable && !item.after().cursor().isEmpty()
            ? "The row with id " + item.after().cursor().get(0)
            : "The record at offset %d of partition %d".formatted(item.offset(), item.partition());
    String topic = job.pipe().deadLetters();
    if (topic == null) {
      throw new Halt(record + " cannot be delivered. " + why.getMessage());
    }
    try {
      bury(lane, item, topic, String.valueOf(why.getMessage()));
    } catch (Rejected again) {
      throw new Halt(
          "%s cannot be delivered. %s. Nor can it be a dead letter. %s"
              .formatted(record, why.getMessage(), again.getMessage()));
    }
    job.vitals().count(new Counts(0, filtered, 1, 0));
    job.vitals().note(record + " went to " + topic + ". " + why.getMessage());
    return send(lane, List.of(), item.after());
  }

  /**
   * The letter's transaction moves the position on or, where only the sink may, marks the record.
   */
  private void bury(Lane lane, Item item, String topic, String cause) throws Exception {
    if (!sink.ownsPosition()) {
      DeadLetters.store(job, topic, lane, item, cause, lane.stored().at(item.after()));
      lane.moveTo(item.after());
      return;
    }
    if (lane.stored().dead().size() >= MOST_MARKED) {
      sink.settle(lane, true);
    }
    Bookmark marked = lane.stored().withDead(item.after().offset() - 1);
    DeadLetters.store(job, topic, lane, item, cause, marked);
  }

  private boolean mayGoOn(Lane lane) {
    Job.requireRights(job.calls().broker().authorizer(), job.owner(), job.pipe());
    return lane.isHeld() && !job.calls().isStopping();
  }
}
