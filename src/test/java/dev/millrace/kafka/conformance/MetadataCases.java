package dev.millrace.kafka.conformance;

import static dev.millrace.testing.RawClient.newName;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;

/** ApiVersions, Metadata, DescribeTopicPartitions, DescribeCluster and DescribeLogDirs. */
final class MetadataCases extends Cases {
  MetadataCases() {
    versions("a good name", request -> {});
    versions("an empty name", request -> request.setClientSoftwareName(""));
    versions("a space in the version", request -> request.setClientSoftwareVersion("1 2"));
    versions("only a node", request -> request.setClusterId(null).setNodeId(1));
    versions("only a cluster", request -> request.setNodeId(-1));
    versions("another node", request -> request.setNodeId(2));
    versions("another cluster", request -> request.setClusterId("other"));
    versions("neither node nor cluster", request -> request.setClusterId(null).setNodeId(-1));

    add("metadata by name", c -> metadata(c, 12, named(c.topic(2).name())));
    add("metadata by id", c -> metadata(c, 12, named(null).setTopicId(c.topic(1).id())));
    add(
        "metadata by id with an empty name",
        c -> metadata(c, 12, named("").setTopicId(c.topic(1).id())));
    add(
        "metadata by id at version 11",
        c -> metadata(c, 11, named("").setTopicId(c.topic(1).id())));
    add(
        "metadata by id and by name",
        c -> metadata(c, 12, named(null).setTopicId(c.topic(1).id()), named("missing")));
    add("metadata of an unknown id", c -> metadata(c, 12, named(null).setTopicId(MISSING.id())));
    add("metadata of neither name nor id", c -> metadata(c, 12, named(null)));
    add(
        "metadata of an unknown name, twice",
        c -> metadata(c, 12, named("missing"), named("missing")));
    add("metadata of an illegal name", c -> metadata(c, 12, named("a b")));
    add("metadata of an empty name", c -> metadata(c, 12, named("")));
    add("metadata of no topics", c -> metadata(c, 12));
    add("metadata that creates", c -> metadata(c, 3, named(newName())));
    add("metadata that creates an illegal name", c -> metadata(c, 3, named("a/b")));

    for (int limit : new int[] {-1, 0, 1, 2, 3, 9}) {
      page("limit " + limit, limit, name -> null);
    }
    page("from partition 1", 2, name -> new Cursor().setTopicName(name + "a").setPartitionIndex(1));
    page("from the second topic", 9, name -> new Cursor().setTopicName(name + "b"));
    page(
        "from past a topic's end",
        9,
        name -> new Cursor().setTopicName(name + "a").setPartitionIndex(7));
    page(
        "from partition -1",
        9,
        name -> new Cursor().setTopicName(name + "a").setPartitionIndex(-1));
    page("from a topic not asked for", 9, name -> new Cursor().setTopicName(name));

    for (byte type : new byte[] {0, 1, 2}) {
      add(
          "cluster, endpoint type " + type,
          client -> {
            var request =
                new DescribeClusterRequestData()
                    .setEndpointType(type)
                    .setIncludeClusterAuthorizedOperations(true);
            var cluster = client.wire().call(DescribeClusterResponseData.class, request);
            return "%s %s operations %d"
                .formatted(
                    error(cluster.errorCode()),
                    each(cluster.brokers(), b -> b.brokerId()),
                    cluster.clusterAuthorizedOperations());
          });
    }
    add(
        "log folders",
        client -> {
          Named topic = client.topic(2);
          client.store(topic, 1, Batches.ofSize(1000));
          var request = new DescribeLogDirsRequestData();
          request
              .topics()
              .add(
                  new DescribableLogDirTopic().setTopic(topic.name()).setPartitions(List.of(1, 5)));
          request
              .topics()
              .add(new DescribableLogDirTopic().setTopic("missing").setPartitions(List.of(0)));
          var folder =
              client.wire().call(DescribeLogDirsResponseData.class, request).results().get(0);
          return error(folder.errorCode())
              + each(folder.topics(), DescribeLogDirsTopic::partitions);
        });
  }

  private void versions(String name, Consumer<ApiVersionsRequestData> change) {
    add(
        "versions with " + name,
        client -> {
          String cluster =
              client.wire().call(MetadataResponseData.class, new MetadataRequestData()).clusterId();
          var request =
              new ApiVersionsRequestData().setClientSoftwareName("a").setClientSoftwareVersion("1");
          change.accept(request.setClusterId(cluster).setNodeId(1));
          var response = client.wire().call(ApiVersionsResponseData.class, request, 5);
          return error(response.errorCode()) + (response.apiKeys().isEmpty() ? "" : " with calls");
        });
  }

  private static MetadataRequestTopic named(String name) {
    return new MetadataRequestTopic().setName(name);
  }

  private static String metadata(RawClient client, int version, MetadataRequestTopic... topics) {
    var request = new MetadataRequestData().setTopics(List.of(topics));
    request
        .setAllowAutoTopicCreation(version < 4)
        .setIncludeTopicAuthorizedOperations(version >= 8);
    return sorted(
        client.wire().call(MetadataResponseData.class, request, version).topics(),
        topic ->
            "%s%s%s operations %d %s"
                .formatted(
                    error(topic.errorCode()),
                    topic.name() == null ? "" : " named",
                    topic.topicId().equals(Uuid.ZERO_UUID) ? "" : " with id",
                    topic.topicAuthorizedOperations(),
                    sorted(
                        topic.partitions(),
                        p ->
                            "p%d on %d epoch %d %s"
                                .formatted(
                                    p.partitionIndex(),
                                    p.leaderId(),
                                    p.leaderEpoch(),
                                    p.isrNodes()))));
  }

  /** Asks for topics "a" and "b" with two partitions each, and "c", which does not exist. */
  private void page(String title, int limit, Function<String, Cursor> cursor) {
    add(
        "page, " + title,
        client -> {
          String name = newName();
          client.create(name + "a", 2);
          client.create(name + "b", 2);
          var request = new DescribeTopicPartitionsRequestData().setResponsePartitionLimit(limit);
          List.of("b", "c", "a")
              .forEach(end -> request.topics().add(new TopicRequest().setName(name + end)));
          var page =
              client
                  .wire()
                  .call(
                      DescribeTopicPartitionsResponseData.class,
                      request.setCursor(cursor.apply(name)));
          var next = page.nextCursor();
          String topics =
              sorted(
                  page.topics(),
                  t ->
                      t.name()
                          + " "
                          + error(t.errorCode())
                          + each(t.partitions(), p -> p.partitionIndex()));
          return (topics
                  + (next == null ? "" : " next " + next.topicName() + next.partitionIndex()))
              .replace(name, "");
        });
  }
}
