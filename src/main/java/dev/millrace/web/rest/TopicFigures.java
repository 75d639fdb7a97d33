package dev.millrace.web.rest;

import dev.millrace.broker.Reads;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.partition.PartitionRequest.Status;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** One topic's totals over its partitions, wherever in the cluster they are led. */
final class TopicFigures {
  private static final int PARTITIONS_ASKED_AT_ONCE = 2048;

  private final Topic topic;
  private long records;
  private long written;
  private long bytes;
  private int unavailable;

  private TopicFigures(Topic topic) {
    this.topic = topic;
  }

  /** Never fails: a partition that gives no answer is counted as unavailable. */
  static Future<List<TopicFigures>> measure(Reads reads, Principal who, List<Topic> topics) {
    List<TopicFigures> all = topics.stream().map(TopicFigures::new).toList();
    return measure(reads, who, all.iterator()).map(all);
  }

  private static Future<Void> measure(Reads reads, Principal who, Iterator<TopicFigures> left) {
    List<Future<Status>> asked = new ArrayList<>();
    while (left.hasNext() && asked.size() < PARTITIONS_ASKED_AT_ONCE) {
      TopicFigures figures = left.next();
      for (int index = 0; index < figures.topic.partitions().size(); index++) {
        asked.add(
            reads
                .status(who, figures.topic.partition(index))
                .andThen(
                    status -> {
                      if (status.succeeded()) {
                        figures.add(status.result());
                      } else {
                        figures.unavailable++;
                      }
                    }));
      }
    }
    return asked.isEmpty()
        ? Future.succeededFuture()
        : Future.join(asked).transform(unused -> measure(reads, who, left));
  }

  Topic topic() {
    return topic;
  }

  void write(JsonWriter json) {
    json.name("figures")
        .beginObject()
        .field("records", records)
        .field("written", written)
        .field("bytes", bytes)
        .field(
            "underReplicated",
            topic.partitions().stream().filter(Placement::isUnderReplicated).count())
        .field("unavailable", unavailable)
        .endObject();
  }

  private void add(Status status) {
    records += status.bounds().highWatermark() - status.bounds().startOffset();
    written += status.bounds().highWatermark();
    bytes += status.sizeBytes();
  }
}
