package dev.millrace.kafka.conformance;

import static dev.millrace.testing.RawClient.listing;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.util.List;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;

/** ListOffsets, OffsetForLeaderEpoch and DeleteRecords. */
final class OffsetCases extends Cases {
  OffsetCases() {
    for (long time : new long[] {-7, -6, -5, -4, -3, -2, -1, 0, 1500, 3000, 3001}) {
      add("time " + time + ", empty log", c -> show(c.offsetAt(c.topic(1), 0, time)));
      add("time " + time, c -> show(c.offsetAt(filled(c, 0), 0, time)));
    }
    for (long time : new long[] {-3, -2, 0}) {
      add("time " + time + ", start inside a batch", c -> show(c.offsetAt(filled(c, 2), 0, time)));
      add("time " + time + ", all deleted", c -> show(c.offsetAt(filled(c, 5), 0, time)));
    }
    add("time -3 at version 6", c -> list(c, listing(filled(c, 0), at(-3)), 6));
    add("time -1 at version 1", c -> list(c, listing(filled(c, 0), at(-1)), 1));
    add("list a partition twice", c -> list(c, listing(filled(c, 0), at(-1), at(-2)), 7));
    add(
        "list in a later epoch",
        c -> list(c, listing(filled(c, 0), at(-1).setCurrentLeaderEpoch(1)), 7));
    add("list as replica 0", c -> list(c, listing(filled(c, 0), at(-1)).setReplicaId(0), 7));
    add(
        "list committed",
        c -> list(c, listing(filled(c, 0), at(-1)).setIsolationLevel((byte) 1), 7));
    add("list an unknown topic", c -> show(c.offsetAt(MISSING, 0, -1)));
    add("list an unknown partition", c -> show(c.offsetAt(c.topic(1), 1, -1)));
    add(
        "list without timestamps",
        client -> {
          Named topic = client.topic(1);
          client.store(topic, 0, Batches.at("none", -1, -1));
          return each(List.of(0, -3), time -> show(client.offsetAt(topic, 0, time)));
        });
    for (int epoch : new int[] {-1, 0, 1}) {
      add("end of epoch " + epoch + ", empty log", c -> epochEnd(c, c.topic(1), 0, -1, epoch));
      add("end of epoch " + epoch, c -> epochEnd(c, filled(c, 0), 0, -1, epoch));
    }
    add("end of epoch, all deleted", c -> epochEnd(c, filled(c, 5), 0, 0, 0));
    add("end of epoch, asked in a later one", c -> epochEnd(c, filled(c, 0), 0, 1, 0));
    add("end of epoch, unknown topic", c -> epochEnd(c, MISSING, 0, -1, 0));
    add("end of epoch, unknown partition", c -> epochEnd(c, c.topic(1), 1, -1, 0));
    for (long before : new long[] {-2, -1, 0, 1, 4, 5, 6}) {
      add("delete before " + before + ", start 2", c -> delete(c, filled(c, 2), 0, before));
    }
    add("delete in an empty log", c -> delete(c, c.topic(1), 0, -1));
    add("delete without a cleanup policy", c -> delete(c, c.topic(1, "cleanup.policy", ""), 0, 0));
    add("delete in an unknown topic", c -> delete(c, MISSING, 0, 0));
    add("delete in an unknown partition", c -> delete(c, c.topic(1), 1, 0));
  }

  private static Named filled(RawClient client, long start) {
    Named topic = client.topic(1);
    client.store(topic, 0, Batches.at("gzip", 1000, 3000, 2000));
    client.store(topic, 0, Batches.at("none", 500, 3000));
    client.deleteRecords(topic, 0, start);
    return topic;
  }

  private static ListOffsetsPartition at(long time) {
    return new ListOffsetsPartition().setTimestamp(time);
  }

  private static String list(RawClient client, ListOffsetsRequestData request, int version) {
    var response = client.wire().call(ListOffsetsResponseData.class, request, version);
    return each(response.topics().get(0).partitions(), OffsetCases::show);
  }

  private static String show(ListOffsetsPartitionResponse found) {
    return "%s %d@%d epoch %d"
        .formatted(
            error(found.errorCode()), found.offset(), found.timestamp(), found.leaderEpoch());
  }

  private static String epochEnd(
      RawClient client, Named topic, int partition, int current, int epoch) {
    var asked =
        new OffsetForLeaderPartition()
            .setPartition(partition)
            .setCurrentLeaderEpoch(current)
            .setLeaderEpoch(epoch);
    var request = new OffsetForLeaderEpochRequestData().setReplicaId(-1);
    request
        .topics()
        .add(new OffsetForLeaderTopic().setTopic(topic.name()).setPartitions(List.of(asked)));
    var response = client.wire().call(OffsetForLeaderEpochResponseData.class, request);
    var end = response.topics().find(topic.name()).partitions().get(0);
    return error(end.errorCode()) + " " + end.endOffset() + " epoch " + end.leaderEpoch();
  }

  private static String delete(RawClient client, Named topic, int partition, long before) {
    var result = client.deleteRecords(topic, partition, before);
    return error(result.errorCode()) + " " + result.lowWatermark();
  }
}
