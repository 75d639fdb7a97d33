package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;

/** The common requests over one {@link Wire}, with no retries, so that every answer shows. */
public final class RawClient implements AutoCloseable {
  /** A topic as both old and new versions of a call name it. */
  public record Named(String name, Uuid id) {}

  private final Wire wire;

  public RawClient(int port) {
    wire = new Wire(port);
  }

  public Wire wire() {
    return wire;
  }

  public static String newName() {
    return "t" + UUID.randomUUID();
  }

  /** Settings are given as key, value, key, value. */
  public Named topic(int partitions, String... settings) {
    return create(newName(), partitions, settings);
  }

  public Named create(String name, int partitions, String... settings) {
    var request = creation(creatable(name, partitions, settings));
    var result = wire.call(CreateTopicsResponseData.class, request).topics().find(name);
    assertThat(Errors.forCode(result.errorCode())).as(result.errorMessage()).isEqualTo(Errors.NONE);
    var topic = new Named(name, result.topicId());
    for (int partition = 0; partition < partitions; partition++) {
      int index = partition;
      until(() -> offsetAt(topic, index, -1).errorCode() == 0);
    }
    return topic;
  }

  public void delete(Named topic) {
    var request = new DeleteTopicsRequestData().setTimeoutMs(10_000);
    request.topics().add(new DeleteTopicState().setTopicId(topic.id()));
    var result = wire.call(DeleteTopicsResponseData.class, request).responses().iterator().next();
    assertThat(Errors.forCode(result.errorCode())).isEqualTo(Errors.NONE);
    until(() -> offsetAt(topic, 0, -1).errorCode() == Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
  }

  public static CreatableTopic creatable(String name, int partitions, String... settings) {
    var topic = new CreatableTopic().setName(name).setNumPartitions(partitions);
    for (int i = 0; i < settings.length; i += 2) {
      topic
          .configs()
          .add(new CreatableTopicConfig().setName(settings[i]).setValue(settings[i + 1]));
    }
    return topic.setReplicationFactor((short) -1);
  }

  public static CreateTopicsRequestData creation(CreatableTopic... topics) {
    var request = new CreateTopicsRequestData().setTimeoutMs(10_000);
    request.topics().addAll(List.of(topics));
    return request;
  }

  public long producerId() {
    var request = new InitProducerIdRequestData().setTransactionalId(null);
    var id = new AtomicLong();
    until(
        () -> {
          var response = wire.call(InitProducerIdResponseData.class, request);
          id.set(response.producerId());
          return response.errorCode() == 0;
        });
    return id.get();
  }

  public static ProduceRequestData production(Named topic, int partition, byte[] records) {
    var share = new TopicProduceData().setName(topic.name()).setTopicId(topic.id());
    share.partitionData().add(share(partition, records));
    var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(10_000);
    request.topicData().add(share);
    return request;
  }

  public static PartitionProduceData share(int partition, byte[] records) {
    return new PartitionProduceData()
        .setIndex(partition)
        .setRecords(records == null ? null : Batches.wrap(records));
  }

  public PartitionProduceResponse produce(Named topic, int partition, byte[] records) {
    return only(wire.call(ProduceResponseData.class, production(topic, partition, records)));
  }

  /** Returns the batch's offset, and fails if it is refused. */
  public long store(Named topic, int partition, byte[] records) {
    var result = produce(topic, partition, records);
    assertThat(Errors.forCode(result.errorCode())).as(result.errorMessage()).isEqualTo(Errors.NONE);
    return result.baseOffset();
  }

  public static PartitionProduceResponse only(ProduceResponseData response) {
    return response.responses().iterator().next().partitionResponses().get(0);
  }

  public static FetchPartition fetchAt(int partition, long offset) {
    return new FetchPartition()
        .setPartition(partition)
        .setFetchOffset(offset)
        .setPartitionMaxBytes(1 << 20);
  }

  /** A fetch that does not wait. */
  public static FetchRequestData fetching(Named topic, FetchPartition... partitions) {
    var request = new FetchRequestData().setMaxBytes(50 << 20);
    if (partitions.length > 0) {
      var asked = new FetchTopic().setTopic(topic.name()).setTopicId(topic.id());
      request.topics().add(asked.setPartitions(List.of(partitions)));
    }
    return request;
  }

  public FetchResponseData.PartitionData fetch(Named topic, int partition, long offset) {
    return only(wire.call(FetchResponseData.class, fetching(topic, fetchAt(partition, offset))));
  }

  public static FetchResponseData.PartitionData only(FetchResponseData response) {
    return response.responses().get(0).partitions().get(0);
  }

  /** Every value in a partition that starts at offset 0. */
  public List<String> values(Named topic, int partition) {

    List<String> values = new ArrayList<>();
    while (true) {
      var fetched = fetch(topic, partition, values.size());
      assertThat(Errors.forCode(fetched.errorCode())).isEqualTo(Errors.NONE);
      values.addAll(Batches.values(fetched.records()));
      if (values.size() >= fetched.highWatermark()) {
        return values;
      }
    }
  }

  /** Fetch v2, with room for one batch only. */
  public long firstOffsetOfClassicFetch(String topic, long offset) {
    byte[] name = topic.getBytes(StandardCharsets.UTF_8);
    ByteBuffer request = ByteBuffer.allocate(52 + name.length).putInt(48 + name.length);
    request.putShort((short) 1).putShort((short) 2).putInt(1).putShort((short) 0);
    request.putInt(-1).putInt(100).putInt(1).putInt(1).putShort((short) name.length).put(name);
    request.putInt(1).putInt(0).putLong(offset).putInt(1);
    wire.sendBytes(request.array());
    return wire.receiveFrame().getLong(36 + name.length);
  }

  public static ListOffsetsRequestData listing(Named topic, ListOffsetsPartition... partitions) {
    var asked = new ListOffsetsTopic().setName(topic.name()).setPartitions(List.of(partitions));
    return new ListOffsetsRequestData().setReplicaId(-1).setTopics(List.of(asked));
  }

  public ListOffsetsPartitionResponse offsetAt(Named topic, int partition, long time) {
    var asked = new ListOffsetsPartition().setPartitionIndex(partition).setTimestamp(time);
    var response = wire.call(ListOffsetsResponseData.class, listing(topic, asked));
    return response.topics().get(0).partitions().get(0);
  }

  public DeleteRecordsPartitionResult deleteRecords(Named topic, int partition, long before) {
    var asked = new DeleteRecordsTopic().setName(topic.name());
    asked
        .partitions()
        .add(new DeleteRecordsPartition().setPartitionIndex(partition).setOffset(before));
    var request = new DeleteRecordsRequestData().setTimeoutMs(10_000).setTopics(List.of(asked));
    var response = wire.call(DeleteRecordsResponseData.class, request);
    return response.topics().find(topic.name()).partitions().find(partition);
  }

  /** Polls on the calling thread, at once and then often. */
  public static void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(30))
        .until(condition);
  }

  @Override
  public void close() {
    wire.close();
  }
}
