package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

class QuietStopTest {
  private static final int STOPS = 5;

  private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
  private final ListAppender<ILoggingEvent> log = new ListAppender<>();

  @BeforeEach
  void listen() {
    log.start();
    root.addAppender(log);
  }

  @AfterEach
  void stopListening() {
    root.detachAppender(log);
  }

  @Test
  void clientsThatComeBackDuringAStopCostNoStackTrace(@TempDir Path folder) throws IOException {
    for (int stop = 0; stop < STOPS; stop++) {
      List<CompletableFuture<Void>> callers;
      try (var broker = new TestBroker(folder).start()) {
        broker.wire().call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0);
        URI.create("http://127.0.0.1:" + broker.httpPort() + "/health/live")
            .toURL()
            .openStream()
            .close();
        callers = List.of(keepConnecting(broker.port()), keepConnecting(broker.httpPort()));
      }
      callers.forEach(TestBroker::get);
    }

    synchronized (log) {
      assertThat(log.list).noneMatch(event -> event.getThrowableProxy() != null);
    }
  }

  /** Returns once connections are being made. They go on until the port is closed. */
  private static CompletableFuture<Void> keepConnecting(int port) {
    var made = new AtomicInteger();
    Runnable connect =
        () -> {
          while (true) {
            try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
              // A reset leaves no port of this machine waiting.
              socket.setSoLinger(true, 0);
              made.incrementAndGet();
            } catch (IOException closed) {
              return;
            }
          }
        };
    var ended = CompletableFuture.runAsync(connect, task -> new Thread(task, "caller").start());
    await().pollInterval(Duration.ofMillis(1)).until(() -> made.get() > 20);
    return ended;
  }
}
