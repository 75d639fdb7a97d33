package dev.millrace.kafka;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.requests.DescribeQuorumRequest;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every advertised API at every version that Kafka's classes can write. The bus encoding is on, so
 * every request between verticles that these APIs lead to crosses its wire format.
 */
class EveryVersionTest {
  @AutoClose static TestBroker broker;
  private static RawClient client;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).withEncodedBus().start();
    client = broker.raw();
  }

  @Test
  void theRangesAreKafkasAndReachBackToTheClassicLayout() {
    Map<ApiKeys, Short> older = Map.of(ApiKeys.PRODUCE, (short) 0, ApiKeys.FETCH, (short) 2);
    assertThat(advertised())
        .isNotEmpty()
        .allSatisfy(
            api -> {
              ApiKeys key = ApiKeys.forId(api.apiKey());
              assertThat(api.minVersion())
                  .as(key.name)
                  .isEqualTo(older.getOrDefault(key, key.oldestVersion()));
              assertThat(api.maxVersion()).as(key.name).isEqualTo(key.latestVersion(false));
            });
  }

  @TestFactory
  List<DynamicTest> everyCallIsAnsweredAtEveryVersion() {
    List<DynamicTest> tests = new ArrayList<>();
    for (ApiVersion api : advertised()) {
      ApiKeys key = ApiKeys.forId(api.apiKey());
      for (short version = key.oldestVersion(); version <= api.maxVersion(); version++) {
        short asked = version;
        tests.add(dynamicTest(key.name + " v" + version, () -> check(key, asked)));
      }
    }
    return tests;
  }

  private static void check(ApiKeys key, short version) {
    Named topic = client.topic(1);
    client.store(topic, 0, Batches.fromProducer(client.producerId(), 0, 0, "a", "b"));
    ApiMessage request = request(key, topic, version);
    // A login that is left unfinished spoils its connection.
    ApiMessage response =
        (key == ApiKeys.SASL_HANDSHAKE ? broker.wire() : client.wire())
            .call(
                ApiMessage.class,
                request == null ? key.messageType.newRequest() : request,
                version);
    String text = response.toString();
    assertThat(text).doesNotContain("errorCode=-1,", "errorCode=-1)");
    if (request != null) {
      assertThat(text).doesNotContainPattern("rrorCode=[^0]").contains(expected(key, topic));
    }
    if (response instanceof FetchResponseData fetched) {
      assertThat(Batches.values(RawClient.only(fetched).records())).containsExactly("a", "b");
    }
  }

  /** Null for the group APIs, which are sent empty here and have tests of their own. */
  private static ApiMessage request(ApiKeys key, Named topic, short version) {
    String name = topic.name();
    return switch (key) {
      case PRODUCE -> production(topic, 0, Batches.of("c"));
      case FETCH -> fetching(topic, fetchAt(0, 0));
      case LIST_OFFSETS -> RawClient.listing(topic, new ListOffsetsPartition().setTimestamp(-1));
      case METADATA ->
          new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName(name)));
      case API_VERSIONS ->
          new ApiVersionsRequestData().setClientSoftwareName("a").setClientSoftwareVersion("1");
      case CREATE_TOPICS -> RawClient.creation(RawClient.creatable(name + "2", 2, "flush.ms", "9"));
      case DELETE_TOPICS ->
          version < 6
              ? new DeleteTopicsRequestData().setTopicNames(List.of(name))
              : new DeleteTopicsRequestData()
                  .setTopics(List.of(new DeleteTopicState().setName(name)));
      case DELETE_RECORDS -> {
        var asked = new DeleteRecordsTopic().setName(name);
        asked.partitions().add(new DeleteRecordsPartition().setOffset(1));
        yield new DeleteRecordsRequestData().setTopics(List.of(asked));
      }
      case INIT_PRODUCER_ID -> new InitProducerIdRequestData().setTransactionalId(null);
      case OFFSET_FOR_LEADER_EPOCH -> {
        var request = new OffsetForLeaderEpochRequestData();
        request
            .topics()
            .add(
                new OffsetForLeaderTopic()
                    .setTopic(name)
                    .setPartitions(List.of(new OffsetForLeaderPartition())));
        yield request;
      }
      case DESCRIBE_CONFIGS ->
          new DescribeConfigsRequestData()
              .setIncludeSynonyms(true)
              .setResources(
                  List.of(
                      new DescribeConfigsResource()
                          .setResourceType((byte) 2)
                          .setResourceName(name)));
      case ALTER_CONFIGS -> {
        var request = new AlterConfigsRequestData();
        request
            .resources()
            .add(
                new AlterConfigsRequestData.AlterConfigsResource()
                    .setResourceType((byte) 2)
                    .setResourceName(name));
        yield request;
      }
      case INCREMENTAL_ALTER_CONFIGS -> {
        var request = new IncrementalAlterConfigsRequestData();
        request
            .resources()
            .add(
                new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                    .setResourceType((byte) 2)
                    .setResourceName(name));
        yield request;
      }
      case DESCRIBE_LOG_DIRS -> {
        var request = new DescribeLogDirsRequestData();
        request.topics().add(new DescribableLogDirTopic().setTopic(name).setPartitions(List.of(0)));
        yield request;
      }
      case CREATE_PARTITIONS -> {
        var request = new CreatePartitionsRequestData();
        request
            .topics()
            .add(new CreatePartitionsTopic().setName(name).setCount(2).setAssignments(null));
        yield request;
      }
      case DESCRIBE_PRODUCERS -> {
        var request = new DescribeProducersRequestData();
        request
            .topics()
            .add(
                new DescribeProducersRequestData.TopicRequest()
                    .setName(name)
                    .setPartitionIndexes(List.of(0)));
        yield request;
      }
      case DESCRIBE_TOPIC_PARTITIONS ->
          new DescribeTopicPartitionsRequestData()
              .setTopics(List.of(new TopicRequest().setName(name)));
      case DESCRIBE_QUORUM ->
          DescribeQuorumRequest.singletonRequest(new TopicPartition("__cluster_metadata", 0));
      case DESCRIBE_CLUSTER, LIST_CONFIG_RESOURCES -> key.messageType.newRequest();
      default -> null;
    };
  }

  private static String expected(ApiKeys key, Named topic) {
    return switch (key) {
      case PRODUCE -> "baseOffset=2";
      case FETCH -> "highWatermark=2";
      case LIST_OFFSETS -> "offset=2";
      case API_VERSIONS -> "apiKey=18";
      case DELETE_RECORDS -> "lowWatermark=1";
      case INIT_PRODUCER_ID -> "producerEpoch=0";
      case OFFSET_FOR_LEADER_EPOCH -> "endOffset=2";
      case DESCRIBE_CONFIGS -> "name='retention.ms', value='604800000'";
      case DESCRIBE_PRODUCERS -> "lastSequence=1";
      case DESCRIBE_QUORUM -> "currentVoters=[ReplicaState(replicaId=1,";
      case DESCRIBE_CLUSTER -> "port=" + broker.port();
      case LIST_CONFIG_RESOURCES -> "configResources=";
      default -> topic.name();
    };
  }

  private static List<ApiVersion> advertised() {
    return List.copyOf(
        client
            .wire()
            .call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0)
            .apiKeys());
  }
}
