package dev.millrace.kafka.conformance;

import static dev.millrace.testing.Batches.changed;
import static dev.millrace.testing.Batches.damaged;
import static dev.millrace.testing.Batches.joined;
import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.RawClient.share;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.Wire;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;

/** Produce requests and batches whose fields are unset, odd or wrong. */
final class ProduceCases extends Cases {
  ProduceCases() {
    for (String codec : List.of("none", "gzip")) {
      headers(codec);
    }
    framing();
    requests();
  }

  private void headers(String codec) {
    byte[] good = Batches.at(codec, 1000, 3000, 2000);
    Map<String, Consumer<ByteBuffer>> changes = new LinkedHashMap<>();
    changes.put("max timestamp unset", b -> b.putLong(35, -1));
    changes.put("max timestamp too high", b -> b.putLong(35, 9000));
    changes.put("leader epoch 7", b -> b.putInt(12, 7));
    changes.put("base offset 42", b -> b.putLong(0, 42));
    changes.put("base offset -1", b -> b.putLong(0, -1));
    changes.put("base offset at the largest long", b -> b.putLong(0, Long.MAX_VALUE));
    changes.put("last offset delta 0", b -> b.putInt(23, 0));
    changes.put("count too high", b -> b.putInt(23, 3).putInt(57, 4));
    changes.put("count too low", b -> b.putInt(23, 1).putInt(57, 2));
    changes.put("count 0", b -> b.putInt(23, -1).putInt(57, 0));
    changes.put("log append time flag", b -> b.put(22, (byte) (b.get(22) | 0x08)));
    changes.put("transactional flag", b -> b.put(22, (byte) (b.get(22) | 0x10)));
    changes.put("control flag", b -> b.put(22, (byte) (b.get(22) | 0x20)));
    changes.put("delete horizon flag", b -> b.put(22, (byte) (b.get(22) | 0x40)));
    changes.put("unknown flag", b -> b.put(21, (byte) 0x40));
    changes.put("no producer, epoch and sequence 0", b -> b.putShort(51, (short) 0).putInt(53, 0));
    changes.put("producer 0, no sequence", b -> b.putLong(43, 0));
    changes.put("producer 0, no epoch", b -> b.putLong(43, 0).putInt(53, 0));
    changes.put("producer -2", b -> b.putLong(43, -2));
    changes.forEach((name, change) -> batch(codec + ", " + name, changed(good, change)));
    batch(codec + ", timestamp -1", Batches.at(codec, -1, -1));
    batch(codec + ", timestamp -1 among others", Batches.at(codec, -1, 500));
    batch(codec + ", timestamp before 1970", changed(good, b -> b.putLong(27, -5000)));
    batch(codec + ", timestamp in the far future", Batches.at(codec, 1000, Long.MAX_VALUE));
    batch(codec + ", too old", good, "message.timestamp.before.max.ms", "1000");
    batch(codec + ", too large", good, "max.message.bytes", "70");
    batch(codec + ", recoded", good, "compression.type", "lz4");
    batch(codec + ", large record", good, "max.decompressed.message.bytes", "3");
  }

  private void framing() {
    byte[] good = Batches.at("none", 1000, 2000);
    batch("null records", null);
    batch("empty records", new byte[0]);
    batch("two batches", joined(good, good));
    batch("3 bytes after the batch", joined(good, new byte[3]));
    batch("half a batch after the batch", joined(good, Arrays.copyOf(good, 40)));
    batch("batch cut short", Arrays.copyOf(good, good.length - 1));
    batch("length 0", changed(good, b -> b.putInt(8, 0)));
    batch("bad checksum", damaged(good, -2, 'X'));
    batch("magic 9", damaged(good, 16, 9));
    batch("classic message", Batches.inLayout(1, "none", Batches.records("v".repeat(60))));
    batch("codec 5", changed(good, b -> b.put(22, (byte) 5)));
    batch("plain records marked gzip", changed(good, b -> b.put(22, (byte) 1)));
    batch("record's offset delta repeats", changed(good, b -> b.put(73, (byte) 0)));
    batch("record's attributes set", changed(good, b -> b.put(62, (byte) 1)));
    batch("record's length too high", changed(good, b -> b.put(61, (byte) 120)));
  }

  private void requests() {
    byte[] good = Batches.at("none", 1000);
    add("unknown topic id", c -> show(c, production(MISSING, 0, good), 13));
    add("unknown topic name", c -> show(c, production(MISSING, 0, good), 12));
    add(
        "illegal topic name",
        c -> show(c, production(new Named("a b", Uuid.ZERO_UUID), 0, good), 12));
    add("zero topic id", c -> show(c, production(new Named("", Uuid.ZERO_UUID), 0, good), 13));
    add("unknown partition", c -> show(c, production(c.topic(1), 1, good), 13));
    add("partition -1", c -> show(c, production(c.topic(1), -1, good), 12));
    add("acks 2", c -> show(c, production(c.topic(1), 0, good).setAcks((short) 2), 12));
    add("timeout -1", c -> show(c, production(c.topic(1), 0, good).setTimeoutMs(-1), 12));
    add(
        "empty transactional id",
        c -> show(c, production(c.topic(1), 0, good).setTransactionalId(""), 7));
    add("no topics", c -> show(c, new ProduceRequestData().setAcks((short) 1), 7));
    add("zstd at version 6", c -> show(c, production(c.topic(1), 0, Batches.at("zstd", 1)), 6));
    for (short acks : new short[] {1, -1}) {
      add(
          "acks " + acks + " with min.insync.replicas 2",
          c ->
              show(
                  c,
                  production(c.topic(1, "min.insync.replicas", "2"), 0, good).setAcks(acks),
                  12));
    }
    add("partition named twice", c -> twoShares(c, 0, good));
    add("one good and one damaged partition", c -> twoShares(c, 1, damaged(good, -2, 'X')));
    add(
        "acks 0 to an unknown topic",
        c -> {
          c.wire().send(production(MISSING, 0, good).setAcks((short) 0), 12);
          return c.wire().receiveFrame();
        });
    add(
        "bytes after the request",
        c -> {
          byte[] frame = joined(Wire.frame(production(c.topic(1), 0, good), 7, 0), new byte[5]);
          return sendFrame(c, frame);
        });
    add(
        "null client id",
        c -> {
          byte[] frame = Wire.frame(production(c.topic(1), 0, good), 7, 0);
          byte[] body = Arrays.copyOfRange(frame, 18, frame.length);
          return sendFrame(c, joined(Arrays.copyOf(frame, 12), new byte[] {-1, -1}, body));
        });
  }

  private static String sendFrame(RawClient client, byte[] frame) {
    client.wire().sendBytes(ByteBuffer.wrap(frame).putInt(0, frame.length - 4).array());
    var sent = new Wire.Sent(ApiMessageType.PRODUCE, (short) 7, 0);
    return show(RawClient.only(client.wire().receive(ProduceResponseData.class, sent)));
  }

  private static String twoShares(RawClient client, int partition, byte[] second) {
    Named topic = client.topic(2);
    var request = production(topic, 0, Batches.at("none", 500));
    request.topicData().iterator().next().partitionData().add(share(partition, second));
    return show(client, request, 12) + ", " + stored(client, topic);
  }

  private void batch(String name, byte[] records, String... settings) {
    add(
        name,
        client -> {
          Named topic = client.topic(1, settings);
          return show(client.produce(topic, 0, records)) + ", " + stored(client, topic);
        });
  }

  private static String stored(RawClient client, Named topic) {
    var records = (MemoryRecords) client.fetch(topic, 0, 0).records();
    if (records.sizeInBytes() == 0) {
      return "nothing stored";
    }
    RecordBatch first = records.firstBatch();
    return "%s, max %d, epoch %d, attributes %d"
        .formatted(
            each(Batches.read(records), record -> record.offset() + "@" + record.timestamp()),
            first.maxTimestamp(),
            first.partitionLeaderEpoch(),
            records.buffer().getShort(21));
  }

  private static String show(RawClient client, ProduceRequestData request, int version) {
    var response = client.wire().call(ProduceResponseData.class, request, version);
    return each(response.responses(), t -> sorted(t.partitionResponses(), ProduceCases::show));
  }

  static String show(PartitionProduceResponse result) {
    return result.errorCode() == 0 ? "at " + result.baseOffset() : error(result.errorCode());
  }
}
