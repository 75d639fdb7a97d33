package dev.millrace.kafka.net;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.RawClient.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A broker with 128 MB stays up, and serves a well-behaved client, whatever the others do. */
class BoundedMemoryIT {
  private static final long FLOOD_MS = 2000;

  @AutoClose static BrokerProcess broker;
  @AutoClose static RawClient client;

  private final List<SocketChannel> sockets = new ArrayList<>();

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new BrokerProcess(folder, "-Xmx128m").set("event-loops", "2").start();
    client = new RawClient(broker.tcpPort());
  }

  @AfterEach
  void closeSockets() throws IOException {
    for (SocketChannel socket : sockets) {
      socket.close();
    }
    assertThat(broker.output().lines())
        .filteredOn(line -> line.contains("ERROR") || line.contains("out of memory"))
        .isEmpty();
    assertServed();
  }

  @ParameterizedTest
  @CsvSource({"none,1000000", "none,1", "gzip,1", "zstd,4000000"})
  void producersThatFloodAndNeverRead(String codec, int valueBytes) throws IOException {
    byte[] batch = Batches.in(codec, Batches.records("x".repeat(valueBytes)));
    Named topic =
        client.topic(1, "flush.messages", "1", "retention.bytes", "1", "segment.bytes", "50000000");
    byte[] frame = Wire.frame(production(topic, 0, batch), 9, 0);

    flood(
        200,
        Batches.joined(
            Collections.nCopies(1 + 500_000 / frame.length, frame).toArray(byte[][]::new)),
        true);

    until(() -> client.offsetAt(topic, 0, -1).offset() > 0);
  }

  @Test
  void producersThatSendWithoutAcksAndCloseLoseNothing() {
    Named topic = client.topic(1);
    var request = production(topic, 0, Batches.of("x".repeat(500_000))).setAcks((short) 0);
    byte[] frame = Wire.frame(request, 9, 0);
    for (int i = 0; i < 150; i++) {
      new Thread(
              () -> {
                try (var wire = new Wire(broker.tcpPort())) {
                  wire.sendBytes(frame);
                  wire.sendBytes(frame);
                }
              })
          .start();
    }

    until(() -> client.offsetAt(topic, 0, -1).offset() == 300);
  }

  @Test
  void requestsThatNameVeryManyPartitions() throws IOException {
    var request = production(client.topic(1), 0, null);
    var shares = request.topicData().iterator().next().partitionData();
    IntStream.range(1, 15_000).forEach(partition -> shares.add(RawClient.share(partition, null)));

    flood(100, Wire.frame(request, 9, 0), true);
  }

  @ParameterizedTest
  @ValueSource(ints = {8_000_000, 100_000_000})
  void framesThatAreHalfSent(int claimedBytes) throws IOException {
    flood(100, ByteBuffer.allocate(claimedBytes / 2).putInt(claimedBytes).array(), false);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void consumersThatNeverRead(boolean classic) throws IOException {
    Named topic = client.topic(200);
    var partitions = new FetchPartition[200];
    for (int partition = 0; partition < partitions.length; partition++) {
      client.store(
          topic, partition, Batches.of("x".repeat(partition % 10 == 0 ? 500_000 : 15_000)));
      partitions[partition] = fetchAt(partition, 0);
    }
    byte[] frame = Wire.frame(fetching(topic, partitions), 4, 0);
    if (classic) {
      // Version 3 is version 4 without the isolation level.
      frame = Batches.joined(Arrays.copyOf(frame, 34), Arrays.copyOfRange(frame, 35, frame.length));
      ByteBuffer.wrap(frame).putInt(frame.length - 4).putShort(6, (short) 3);
    }

    flood(200, frame, true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
  void decompressionBombs(String codec) {
    Named topic = client.topic(1, "max.message.bytes", "8000000");
    byte[] bomb = Batches.in(codec, new SimpleRecord(new byte[60 << 20]));

    assertThat(Errors.forCode(client.produce(topic, 0, bomb).errorCode()))
        .isEqualTo(Errors.MESSAGE_TOO_LARGE);
  }

  /** Sends the bytes on every connection, as far as the broker takes them, and reads nothing. */
  private void flood(int connections, byte[] bytes, boolean repeat) throws IOException {
    Map<SocketChannel, ByteBuffer> unsent = new HashMap<>();
    ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    for (int i = 0; i < connections; i++) {
      SocketChannel socket = SocketChannel.open();
      sockets.add(socket);
      socket
          .setOption(StandardSocketOptions.SO_RCVBUF, 4096)
          .setOption(StandardSocketOptions.SO_SNDBUF, 256 << 10);
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.tcpPort()));
      socket.configureBlocking(false);
      unsent.put(socket, direct.duplicate());
    }
    long endMs = System.currentTimeMillis() + FLOOD_MS;
    until(
        () -> {
          unsent.entrySet().removeIf(next -> !send(next.getKey(), next.getValue(), repeat));
          return unsent.isEmpty() || System.currentTimeMillis() > endMs;
        });
    assertServed();
  }

  private static boolean send(SocketChannel socket, ByteBuffer bytes, boolean repeat) {
    try {
      socket.write(repeat && !bytes.hasRemaining() ? bytes.rewind() : bytes);
      return true;
    } catch (IOException disconnected) {
      return false;
    }
  }

  private static void assertServed() {

    Named topic = client.topic(1);
    String large = "x".repeat(300_000);
    client.store(topic, 0, Batches.of("small"));
    client.store(topic, 0, Batches.of(large));
    assertThat(client.values(topic, 0).equals(List.of("small", large))).as("read back").isTrue();
  }
}
