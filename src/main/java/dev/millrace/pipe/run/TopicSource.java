package dev.millrace.pipe.run;

import dev.millrace.broker.Fetch;
import dev.millrace.broker.Fetched;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.record.Aborted;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a topic's committed records. */
public final class TopicSource implements Source {
  private static final int PARTITION_BYTES = 1 << 20;
  private static final long WAIT_MS = 500;
  private static final long AFTER_REFUSAL_MS = 100;

  private final Job job;
  private final String name;
  private final Gaps gaps;
  private int turn;

  public TopicSource(Job job, String name) {
    this.job = job;
    this.name = name;
    gaps = new Gaps(job);
  }

  @Override
  public @Nullable Topic topic() {
    return job.findTopic(name);
  }

  @Override
  public Position earliest(Lane lane) {
    return Position.at(gaps.boundsOf(lane).startOffset());
  }

  @Override
  public void read(List<Lane> lanes, Receiver receiver) throws Exception {
    // The first in a fetch are served first.
    List<Lane> inTurn = new ArrayList<>(lanes);
    Collections.rotate(inTurn, turn++);
    Deque<Fetched> results = new ArrayDeque<>(fetch(inTurn));
    Refusal refusal = null;
    boolean hasRecords = false;
    try {
      for (Lane lane : inTurn) {
        Fetched result = results.remove();
        if (result instanceof Fetched.Records records) {
          hasRecords |= result.size() > 0;
          decode(lane, records.chunk(), receiver);
        } else if (result instanceof Fetched.Failed failed) {
          if (failed.refusal().code() == ErrorCode.OFFSET_OUT_OF_RANGE) {
            gaps.cross(lane, receiver);
          } else {
            refusal = failed.refusal();
          }
        }
      }
    } finally {
      results.forEach(Fetched::release);
    }
    // One partition without a leader must not hold up the others.
    if (refusal != null && !hasRecords) {
      if (!refusal.code().passes()) {
        throw refusal;
      }
      job.calls().rest(AFTER_REFUSAL_MS);
    }
  }

  private List<Fetched> fetch(List<Lane> lanes) {
    List<Fetch.Want> wants =
        lanes.stream()
            .map(
                lane ->
                    new Fetch.Want(
                        new PartitionRequest.Position(
                            lane.id(), PartitionRequest.ANY_EPOCH, lane.position().offset()),
                        PARTITION_BYTES))
            .toList();
    var limits = new Fetch.Limits(MOST_BYTES, 1, WAIT_MS, true);
    return job.calls()
        .await(
            broker -> job.calls().watch(broker.reads().fetch(job.owner(), wants, limits)),
            unwanted -> unwanted.forEach(Fetched::release));
  }

  private static void decode(Lane lane, Chunk chunk, Receiver receiver) throws Exception {
    ByteBuf batches = Unpooled.buffer(chunk.payload().size());
    try {
      chunk.payload().copyTo(batches);
    } finally {
      chunk.payload().release();
    }
    long from = lane.position().offset();
    Predicate<Batch> isAborted = Aborted.anyOf(chunk.aborted());
    List<Item> items = new ArrayList<>();
    long bytes = 0;
    for (int at = 0; at < batches.writerIndex(); at += new Batch(batches, at).size()) {
      var batch = new Batch(batches, at);
      if (batch.isControl() || isAborted.test(batch)) {
        continue;
      }
      for (var cursor = new RecordCursor(batch); cursor.next(); ) {
        if (cursor.offset() < from) {
          continue;
        }
        var item =
            new Item(
                lane.index(), cursor.offset(), cursor.message(), Position.at(cursor.offset() + 1));
        items.add(item);
        bytes += cursor.size();
        if (bytes >= MOST_BYTES || items.size() == MOST_ITEMS) {
          receiver.accept(lane, items, item.after());
          if (!lane.position().equals(item.after())) {
            return;
          }
          items = new ArrayList<>();
          bytes = 0;
        }
      }
    }
    receiver.accept(lane, items, Position.at(Math.max(from, chunk.nextOffset())));
  }
}
