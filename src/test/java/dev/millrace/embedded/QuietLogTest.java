package dev.millrace.embedded;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.config.HostPort;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** An embedded broker logs by its user's settings, which hide no library's warnings. */
class QuietLogTest {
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
  void servingWebClientsWarnsOfNothing() throws IOException {
    try (var broker = EmbeddedBroker.start();
        var first = broker.httpUri().resolve("/health/live").toURL().openStream();
        var second = broker.httpUri().resolve("/metrics").toURL().openStream()) {
      assertThat(first).asString(US_ASCII).contains("ok");
      assertThat(second).asString(US_ASCII).contains("vertx_http_server_active_connections");
    }

    assertThat(warnings()).isEmpty();
  }

  @Test
  void clientsThatComeBackDuringAStopAreTurnedAwayQuietly() throws IOException {
    for (int stop = 0; stop < STOPS; stop++) {
      List<CompletableFuture<Void>> callers;
      try (var broker = EmbeddedBroker.start()) {
        int tcpPort = HostPort.parse(broker.servers()).orElseThrow().port();
        try (var wire = new Wire(tcpPort)) {
          wire.call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0);
        }
        broker.httpUri().resolve("/health/live").toURL().openStream().close();
        callers = List.of(keepConnecting(tcpPort), keepConnecting(broker.httpUri().getPort()));
      }
      callers.forEach(TestBroker::get);
    }

    assertThat(warnings()).isEmpty();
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

  private List<ILoggingEvent> warnings() {
    synchronized (log) {
      return log.list.stream()
          .filter(each -> each.getLevel().isGreaterOrEqual(Level.WARN))
          .toList();
    }
  }
}
