package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class SlowClientsTest extends WebTestBase {
  private static final String HUNDRED_KB =
      String.join(",", Collections.nCopies(10, "{'text':'" + "x".repeat(10_000) + "'}"));

  /** One test, since all the clients have to wait out the same idle timeout. */
  @Test
  void aSilentMemberIsFoundWhileSlowAndPausedReadersAreKept() throws IOException {
    String quiet = broker.topic(1);
    String busy = broker.topic(1);
    RawSocketClient paused = rawClient().subscribe(busy, "'from':'latest'");
    RawSocketClient slow = rawClient().subscribe(busy, "'group':'slow'");
    TestWebSocketClient quick = client().subscribe(busy, "");
    for (int i = 0; i < 100; i++) {
      http.produce(busy, HUNDRED_KB);
    }
    quick.take(1000);

    rawClient().subscribe(quiet, "'group':'silent'").receive();
    TestWebSocketClient standby = client().subscribe(quiet, "'group':'silent'");
    standby.expect("assigned");
    var takeover = CompletableFuture.supplyAsync(() -> standby.expect("assigned"));
    RawSocketClient behindProxy = rawClient().subscribe(busy, "'group':'swallowed'");
    TestWebSocketClient secondStandby = client().subscribe(busy, "'group':'swallowed','credit':0");
    secondStandby.expect("assigned");
    var secondTakeover =
        CompletableFuture.supplyAsync(
            () -> secondStandby.expect("assigned"), job -> new Thread(job).start());
    var next = new AtomicLong();
    await()
        .atMost(Duration.ofSeconds(20))
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              behindProxy.socket.getInputStream().readNBytes(200_000);
              return readNext(slow, next) && takeover.isDone() && secondTakeover.isDone();
            });
    assertThat(TestBroker.get(secondTakeover).get("partitions")).hasSize(1);
    assertThat(TestBroker.get(takeover).get("partitions")).hasSize(1);

    assertThat(next.get()).isLessThan(500);
    for (RawSocketClient reader : new RawSocketClient[] {slow, paused}) {
      while (next.get() < 1000) {
        readNext(reader, next);
      }
      next.set(0);
    }
  }

  @Test
  void aClientThatNeverReadsItsResponsesIsNoLongerRead() throws IOException {
    RawSocketClient client = rawClient().upgrade();
    byte[] ping =
        RawSocketClient.frame(0x81, TestJson.text("{'op':'ping','id':'%s'}", "x".repeat(250)));
    int total = 60_000;
    client.socket.setSendBufferSize(16 << 10);
    var sent = new AtomicLong();
    var sending =
        CompletableFuture.runAsync(
            () -> {
              try {
                for (; sent.get() < total; sent.incrementAndGet()) {
                  client.write(ping);
                }
              } catch (IOException closedByTheTest) {
                // It was blocked until then.
              }
            },
            job -> new Thread(job).start());
    var before = new AtomicLong(-1);
    await()
        .pollInterval(Duration.ofMillis(500))
        .until(() -> before.getAndSet(sent.get()) == before.get());
    assertThat(sending).isNotDone();
    while (sent.get() == before.get()) {
      assertThat(client.readFrame().head()).isIn(0x81, 0x89);
    }
  }

  /** Reads one message, and checks that its records follow on. */
  private static boolean readNext(RawSocketClient client, AtomicLong next) throws IOException {
    for (JsonNode record : client.receive().path("records")) {
      assertThat(record.get("offset").asLong()).isEqualTo(next.getAndIncrement());
    }
    return true;
  }
}
