package dev.millrace.kafka.net;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.RawClient.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a connection does with bytes that are cut up, wrong, or followed by a close. */
class FrameDecoderTest {
  @AutoClose static TestBroker broker;
  private static RawClient bystander;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
    bystander = broker.raw();
  }

  @ParameterizedTest
  @CsvSource({
    "negative size, ffffffff",
    "size 0, 00000000",
    "shorter than a header, 0000000400120000",
    "largest size, 7fffffff",
    "one byte over the limit, 06400001",
    "HTTP, 474554202f20485454502f312e310d0a0d0a",
    "TLS, 160301020001",
    "unknown call, 0000000a7fff000000000001ffff",
    "negative call, 0000000affff000000000001ffff",
    "unknown version, 0000000a0003006300000001ffff",
    "client id past the end, 0000000a00030001000000017fff",
    "no body, 0000000a0003000100000001ffff",
    "array past the end, 0000000e0003000100000001ffff7fffffff",
    "endless varint, 000000110003000c00000001ffff00ffffffffffff",
    "four billion tags, 000000130003000c00000001ffffffffffff0f00000000",
    "records past the end, 000000230000000200000001ffff0001000000000000000100017400000001000000007fffffff"
  })
  void aBadFrameClosesOnlyItsConnectionAfterEarlierResponses(String what, String hex)
      throws IOException {
    Named topic = bystander.topic(1);
    Wire wire = broker.wire();
    byte[] good = Wire.frame(production(topic, 0, Batches.of("before")), 9, 1);

    wire.sendBytes(Batches.joined(good, HexFormat.of().parseHex(hex)));

    assertThat(wire.receiveFrame().getInt()).isEqualTo(1);
    assertThat(wire.isHungUp()).as(what).isTrue();
    assertThat(bystander.values(topic, 0)).containsExactly("before");
  }

  @Test
  void requestsMayComeByteByByte() {
    Named topic = bystander.topic(1);
    Wire wire = broker.wire();
    for (int id = 0; id < 2; id++) {
      for (byte next : Wire.frame(production(topic, 0, Batches.of("v" + id)), 9, id)) {
        wire.sendBytes(new byte[] {next});
        bystander.offsetAt(topic, 0, -1); // Gives the broker time to read just that byte.
      }
      assertThat(wire.receiveFrame().getInt()).isEqualTo(id);
    }
    assertThat(bystander.values(topic, 0)).containsExactly("v0", "v1");
  }

  @Test
  void aMutatedRequestIsAnsweredOrClosesItsConnection() throws IOException {
    var random = new Random(1);
    Named topic = bystander.topic(1);
    List<ApiMessage> requests =
        List.of(
            production(topic, 0, Batches.of("v")),
            fetching(topic, fetchAt(0, 0)),
            RawClient.listing(topic, new ListOffsetsPartition()),
            new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName("t"))));
    int answered = 0;
    for (int round = 0; round < 400; round++) {
      byte[] frame = Wire.frame(requests.get(round % 4), 4 + random.nextInt(7), 1);
      frame[12 + random.nextInt(frame.length - 12)] = (byte) (random.nextInt(4) * 85);
      try (var wire = new Wire(broker.port())) {
        // The second frame ends the wait of a request whose response is no longer needed.
        wire.sendBytes(Batches.joined(frame, new byte[4]));
        answered += wire.isHungUp() ? 0 : 1;
      }
    }
    assertThat(answered).isBetween(100, 399);
    assertThat(bystander.values(topic, 0)).containsOnly("v");
  }

  @ParameterizedTest
  @CsvSource({"none,3000,10", "none,40,200000", "gzip,1000,10"})
  void writesWithoutAcksOutliveTheirConnection(String codec, int count, int bytes) {
    Named topic = bystander.topic(1);
    List<String> values = IntStream.range(0, count).mapToObj(n -> n + "x".repeat(bytes)).toList();
    var frames = new ByteArrayOutputStream();
    for (String value : values) {
      var request = production(topic, 0, Batches.in(codec, Batches.records(value)));
      frames.writeBytes(Wire.frame(request.setAcks((short) 0), 9, 0));
    }
    try (var wire = new Wire(broker.port())) {
      wire.sendBytes(frames.toByteArray());
    }

    until(() -> bystander.offsetAt(topic, 0, -1).offset() == count);
    assertThat(bystander.values(topic, 0).equals(values)).as("all in order").isTrue();
  }

  @Test
  void pipelinedWritesKeepTheirOrderAcrossCodecs() {
    Named topic = bystander.topic(1);
    Wire wire = broker.wire();
    List<Wire.Sent> sent = new ArrayList<>();
    for (int n = 0; n < 300; n++) {
      sent.add(wire.send(production(topic, 0, Batches.at(n % 7 == 0 ? "gzip" : "none", n)), 9));
    }
    for (int n = 0; n < 300; n++) {
      assertThat(RawClient.only(wire.receive(ProduceResponseData.class, sent.get(n))).baseOffset())
          .isEqualTo(n);
    }
  }

  @Test
  void anIdleConnectionIsClosed(@TempDir Path folder) throws IOException {
    try (var impatient = new TestBroker(folder).with("tcp.idle-timeout-ms", 1).start()) {
      assertThat(impatient.wire().isHungUp()).isTrue();
    }
  }
}
