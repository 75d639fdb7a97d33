package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The bound on unfinished messages must not cost a good client its connection. */
@Tag("heavy")
class UploadsTest {
  /** So many that each has little memory. Connections go to them in turn. */
  private static final int LOOPS = 16;

  private static final int BOUND_BYTES = (int) (Runtime.getRuntime().maxMemory() / LOOPS / 16);
  private static final String TEXT = "x".repeat(50_000);

  private final FakeDisk disk = new FakeDisk(1);
  private final List<RawSocketClient> clients = new ArrayList<>();

  @AutoClose
  private final TestBroker broker =
      new TestBroker(Path.of("/data")).withDisk(disk).with("event-loops", LOOPS);

  @BeforeEach
  void start() {
    broker.start();
  }

  @AfterEach
  void closeClients() throws IOException {
    for (RawSocketClient client : clients) {
      client.close();
    }
  }

  @Test
  void aBodyThatIsThrownAwayTakesNoRoomFromAnUpload() throws IOException {
    byte[] body = TestJson.text("{'records':[{'text':'%s'}]}", TEXT).getBytes(UTF_8);
    RawSocketClient upload = nextOnTheSameLoop();
    RawSocketClient refused = nextOnTheSameLoop();
    upload.beginPost("/v1/topics/t/records", body.length, "Expect: 100-continue");
    assertThat(upload.readResponseHead()).startsWith("HTTP/1.1 100");
    upload.socket.getOutputStream().write(body, 0, body.length - 1);

    refused.beginPost("/health/live", 8 * BOUND_BYTES, "Accept: */*");
    assertThat(refused.readResponseHead()).startsWith("HTTP/1.1 405");
    refused.write(new byte[8 * BOUND_BYTES]);
    upload.socket.getOutputStream().write(body, body.length - 1, 1);

    assertThat(upload.readResponseHead()).startsWith("HTTP/1.1 200");
  }

  @Test
  void socketsThatWriteFasterThanTheDiskAreSlowedAndKept() throws Exception {
    String topic = broker.topic(1, "flush.messages", "1");
    byte[] message =
        RawSocketClient.frame(
            0x81,
            TestJson.text(
                "{'op':'produce','id':'p','topic':'%s','records':[{'text':'%s'}]}", topic, TEXT));
    List<Callable<Void>> writers = new ArrayList<>();
    for (int n = 0; n < 3; n++) {
      RawSocketClient client = nextOnTheSameLoop().upgrade();
      writers.add(() -> write(client, message, BOUND_BYTES / message.length));
    }
    disk.watch(
        (operation, file) -> {
          if (operation == FakeDisk.Operation.SYNC) {
            LockSupport.parkNanos(300_000_000);
          }
        });

    var threads = Executors.newCachedThreadPool();
    try {
      for (var writer : threads.invokeAll(writers)) {
        writer.get();
      }
    } finally {
      threads.shutdownNow();
      disk.watch((operation, file) -> {});
    }
  }

  private RawSocketClient nextOnTheSameLoop() throws IOException {
    for (int n = 0; n < LOOPS; n++) {
      clients.add(new RawSocketClient(broker.httpPort()));
    }
    return clients.get(clients.size() - 1);
  }

  private static Void write(RawSocketClient client, byte[] message, int times) throws IOException {
    for (int n = 0; n < times; n++) {
      client.write(message);
    }
    for (int n = 0; n < times; n++) {
      assertThat(client.receive().get("op").asText()).isEqualTo("produced");
    }
    return null;
  }
}
