package dev.millrace.kafka.records;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Target;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.Socketless;
import dev.millrace.testing.AnyRequest;
import dev.millrace.testing.Batches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;

/** The bodies that are read by hand, against Kafka's readers of the nearest version. */
public final class HandWrittenReadersTarget implements Target {
  private static final int PRODUCE_VERSIONS = ApiKeys.PRODUCE.latestVersion(false) + 1;
  private static final int FIRST_FLEXIBLE = 9;

  @Override
  public List<byte[]> seeds() {
    var partition = new PartitionProduceData().setRecords(Batches.wrap(Batches.at("none", 1)));
    var topic = new TopicProduceData().setName("t").setTopicId(new Uuid(1, 2));
    var produce = new ProduceRequestData();
    produce.topicData().add(topic.setPartitionData(List.of(partition, partition)));
    List<byte[]> seeds = new ArrayList<>();
    for (int version : new int[] {3, FIRST_FLEXIBLE, PRODUCE_VERSIONS - 1}) {
      byte[] body = written(produce, version);
      seeds.add(
          Choices.seed(Arrays.copyOfRange(body, terms(version).length, body.length), 1, version));
    }
    byte[] fetch = written(AnyRequest.of(ApiKeys.FETCH, (short) 4, Map.of()), 4);
    byte[] topics = Arrays.copyOfRange(fetch, 17, fetch.length);
    seeds.add(Choices.seed(Batches.joined(Arrays.copyOf(fetch, 12), topics), 0, 0));
    seeds.add(Choices.seed(Batches.joined(Arrays.copyOf(fetch, 16), topics), 0, 1));
    return seeds;
  }

  @Override
  public void run(Choices input) {
    if (input.flag()) {
      checkProduce((short) (input.next() % PRODUCE_VERSIONS), input.rest());
    } else {
      checkFetch((short) (ApiType.FETCH.minVersion() + input.next() % 2), input.rest());
    }
  }

  private static void checkProduce(short version, byte[] topics) {
    var ours =
        Socketless.read(
            topics, version >= FIRST_FLEXIBLE, in -> ProduceApi.readTopics(in, version));
    if (ours == null) {
      return;
    }
    List<Object> found = new ArrayList<>();
    for (ProduceApi.TopicData topic : ours) {
      found.add(version >= 13 ? topic.ref().id() : topic.ref().name());
      topic.partitions().forEach(p -> found.add(List.of(p.index(), p.records().nioBuffer())));
    }
    List<Object> expected = new ArrayList<>();
    var kafkas =
        new ProduceRequestData(reading(terms(version), topics), (short) Math.max(version, 3));
    for (TopicProduceData topic : kafkas.topicData()) {
      expected.add(version >= 13 ? topic.topicId() : topic.name());
      for (PartitionProduceData partition : topic.partitionData()) {
        var records = partition.records() instanceof MemoryRecords it ? it : MemoryRecords.EMPTY;
        expected.add(List.of(partition.index(), records.buffer()));
      }
    }
    assertEquals(expected, found);
  }

  private static void checkFetch(short version, byte[] body) {
    FetchRequestData ours = Socketless.read(body, false, in -> LegacyFetch.read(in, version));
    if (ours == null) {
      return;
    }
    // Version 3 adds a limit to these twelve bytes, and version 4 an isolation level.
    byte[] head = Arrays.copyOf(Arrays.copyOf(body, version == 2 ? 12 : 16), 17);
    byte[] topics = Arrays.copyOfRange(body, version == 2 ? 12 : 16, body.length);
    var kafkas = new FetchRequestData(reading(head, topics), (short) 4);
    int maxBytes = version == 2 ? 2 << 20 : Math.min(kafkas.maxBytes(), 2 << 20);
    assertEquals(kafkas.setReplicaId(-1).setMaxBytes(maxBytes), ours);
  }

  /** No transactional id, acks and a timeout. */
  private static byte[] terms(int version) {
    return version >= FIRST_FLEXIBLE ? new byte[7] : new byte[] {-1, -1, 0, 0, 0, 0, 0, 0};
  }

  private static byte[] written(ApiMessage request, int version) {
    return Utils.toArray(MessageUtil.toByteBufferAccessor(request, (short) version).buffer());
  }

  private static ByteBufferAccessor reading(byte[]... parts) {
    return new ByteBufferAccessor(ByteBuffer.wrap(Batches.joined(parts)));
  }
}
