package dev.millrace.web;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static dev.millrace.testing.RawClient.share;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Batches;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * A small broker keeps serving one good client among thousands of idle, stalled and greedy ones.
 */
@Tag("heavy")
class ManyConnectionsIT {
  private static final int MIB = 1 << 20;

  private final List<SocketChannel> badClients = new ArrayList<>();
  private final AtomicInteger served = new AtomicInteger();
  private final AtomicBoolean isDone = new AtomicBoolean();
  private BrokerProcess broker;
  private CompletableFuture<Void> goodClient;

  @AfterEach
  void closeClients() throws IOException {
    System.out.println(broker.output());
    isDone.set(true);
    for (SocketChannel channel : badClients) {
      channel.close();
    }
    broker.close();
  }

  @Test
  @Timeout(240)
  void aGoodClientIsServedThroughout(@TempDir Path folder) throws IOException {
    broker = new BrokerProcess(folder, "-Xmx256m").start();
    try (var kafka = new dev.millrace.testing.RawClient(broker.tcpPort())) {
      Named full = kafka.create("full", 1);
      for (int n = 0; n < 40; n++) {
        kafka.store(full, 0, Batches.of("x".repeat(900_000)));
      }
      Named good = kafka.create("good", 1);
      goodClient = CompletableFuture.runAsync(() -> runGoodClient(good));

      connect(2500, broker.tcpPort(), new byte[0]);
      connect(2500, broker.httpPort(), get("/health/live"));
      sendHalves();
      sendBombs(kafka, full);
      neverRead(full);
      sendManyProducers(kafka);
      awaitGoodClient(100);
      isDone.set(true);
      goodClient.join();
    }
    assertThat(broker.output()).doesNotContain("ERROR", "OutOfMemory", "connections are open");
  }

  /** Each round is a write by Kafka's protocol, seen on a WebSocket and in a page. */
  private void runGoodClient(Named topic) {
    var http = new TestHttpClient(broker.httpPort());
    try (var kafka = new dev.millrace.testing.RawClient(broker.tcpPort());
        var socket = new TestWebSocketClient(broker.httpPort()).subscribe(topic.name(), "")) {
      while (!isDone.get()) {
        long offset =
            kafka.store(topic, 0, Batches.of("x".repeat(served.get() % 10 == 0 ? 50_000 : 10)));
        assertThat(socket.take(1).get(0).get("offset").asLong()).isEqualTo(offset);
        assertThat(http.get("/v1/topics/good/records?last=1").json(200).get("records")).hasSize(1);
        served.incrementAndGet();
      }
    }
  }

  private void sendHalves() throws IOException {
    connect(300, broker.tcpPort(), ByteBuffer.allocate(MIB).putInt(2 * MIB).array());
    String head =
        "POST /v1/topics/full/records HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 4000000\r\n\r\n";
    connect(300, broker.httpPort(), Arrays.copyOf(head.getBytes(US_ASCII), 2 * MIB));
    connect(
        1000,
        broker.httpPort(),
        ("GET /" + "a".repeat(60_000) + " HTTP/1.1\r\nX: " + "b".repeat(60_000))
            .getBytes(US_ASCII));
    upgrade(
        300,
        ByteBuffer.allocate(2 * MIB).put((byte) 0x81).put((byte) 0xff).putLong(4_000_000).array());
  }

  private void sendBombs(dev.millrace.testing.RawClient kafka, Named topic) throws IOException {
    var record = new SimpleRecord(new byte[200 * MIB]);
    for (String codec : List.of("gzip", "zstd", "lz4")) {
      byte[] bomb = Batches.in(codec, record);
      assertThat(kafka.produce(topic, 0, bomb).errorCode()).as(codec).isNotZero();
      connect(15, broker.tcpPort(), Wire.frame(production(topic, 0, bomb), 7, 1));
    }
  }

  private void neverRead(Named topic) throws IOException {
    upgrade(
        300,
        RawSocketClient.frame(
            0x81, TestJson.text("{'op':'subscribe','id':'s','topic':'full','from':'earliest'}")));
    connect(200, broker.httpPort(), get("/v1/topics/full/events?from=earliest"));
    connect(
        200,
        broker.httpPort(),
        Batches.joined(get("/v1/topics/full/records"), get("/v1/topics/full/records")));
    connect(
        200,
        broker.tcpPort(),
        Wire.frame(
            fetching(topic, fetchAt(0, 0).setPartitionMaxBytes(50 * MIB)).setMaxBytes(50 * MIB),
            12,
            1));
  }

  /** More than the heap could remember. */
  private void sendManyProducers(dev.millrace.testing.RawClient kafka) {
    int partitions = 100;
    Named wide = kafka.create("wide", partitions);
    for (int id = 1; id <= 8000; id++) {
      byte[] batch = Batches.fromProducer(id, 0, 0, "x");
      var request = production(wide, 0, batch);
      for (int partition = 1; partition < partitions; partition++) {
        request.topicData().iterator().next().partitionData().add(share(partition, batch));
      }
      kafka.wire().call(ProduceResponseData.class, request);
    }
    awaitGoodClient(5);
  }

  private void upgrade(int count, byte[] bytes) throws IOException {
    byte[] handshake =
        get(
            "/v1/ws",
            "Upgrade: websocket",
            "Connection: Upgrade",
            "Sec-WebSocket-Version: 13",
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==");
    for (int n = 0; n < count; n++) {
      SocketChannel channel = open(broker.httpPort());
      channel.write(ByteBuffer.wrap(handshake));
      channel.read(ByteBuffer.allocate(1024));
      offer(channel, bytes);
    }
    awaitGoodClient(5);
  }

  private void connect(int count, int port, byte[] bytes) throws IOException {
    for (int n = 0; n < count; n++) {
      offer(open(port), bytes);
    }
    awaitGoodClient(5);
  }

  private SocketChannel open(int port) throws IOException {
    SocketChannel channel = SocketChannel.open().setOption(StandardSocketOptions.SO_RCVBUF, 4096);
    badClients.add(channel);
    channel.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    return channel;
  }

  /** Sends as much as the socket takes. */
  private static void offer(SocketChannel channel, byte[] bytes) {
    ByteBuffer rest = ByteBuffer.wrap(bytes);
    try {
      channel.configureBlocking(false);
      while (channel.write(rest) > 0) {
        Thread.onSpinWait();
      }
    } catch (IOException evicted) {
      // The broker may close such a connection.
    }
  }

  private void awaitGoodClient(int rounds) {
    int wanted = served.get() + rounds;
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> served.get() >= wanted || goodClient.isDone());
    if (goodClient.isDone()) {
      goodClient.join();
    }
  }

  private static byte[] get(String target, String... headers) {
    String more = Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining());
    return ("GET " + target + " HTTP/1.1\r\nHost: localhost\r\n" + more + "\r\n")
        .getBytes(US_ASCII);
  }
}
