package dev.millrace.web.rest;

import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** One topic's totals over its partitions, wherever in the cluster they are led. */
final class TopicStats {
  private static final int MAX_CONCURRENT_REQUESTS = 2048;

  private final Topic topic;
  private long records;
  private long written;
  private long bytes;
  private int unavailable;

  private TopicStats(Topic topic) {
    this.topic = topic;
  }

  /** Never fails: a partition that does not respond is counted as unavailable. */
  static Future<List<TopicStats>> collect(
      PartitionReader reads, Principal principal, List<Topic> topics) {
    List<TopicStats> all = topics.stream().map(TopicStats::new).toList();
    return collect(reads, principal, all.iterator()).map(all);
  }

  private static Future<Void> collect(
      PartitionReader reads, Principal principal, Iterator<TopicStats> remaining) {
    List<Future<LeaderStatus>> requests = new ArrayList<>();
    while (remaining.hasNext() && requests.size() < MAX_CONCURRENT_REQUESTS) {
      TopicStats stats = remaining.next();
      for (int index = 0; index < stats.topic.partitions().size(); index++) {
        requests.add(
            reads
                .statusForReport(principal, stats.topic.partition(index))
                .andThen(
                    status -> {
                      if (status.succeeded()) {
                        stats.add(status.result());
                      } else {
                        stats.unavailable++;
                      }
                    }));
      }
    }
    return requests.isEmpty()
        ? Future.succeededFuture()
        : Future.join(requests).transform(unused -> collect(reads, principal, remaining));
  }

  Topic topic() {
    return topic;
  }

  void write(JsonWriter json, ClusterHealth health) {
    json.name("figures")
        .beginObject()
        .field("records", records)
        .field("written", written)
        .field("bytes", bytes)
        .field(
            "underReplicated",
            topic.partitions().stream().filter(health::isUnderReplicated).count())
        .field("unavailable", unavailable)
        .endObject();
  }

  private void add(LeaderStatus status) {
    records += status.bounds().highWatermark() - status.bounds().logStartOffset();
    written += status.bounds().highWatermark();
    bytes += status.sizeBytes();
  }
}
