package dev.millrace.net;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.config.Config;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionLimitTest {
  private final ConnectionLimit limit =
      new ConnectionLimit(
          Config.of(Map.of("connections.max", "3", "connections.max-per-address", "2")));

  @Test
  void oneAddressLeavesRoomForOthersUntilAllIsTaken() throws IOException {
    assertThat(enter("127.0.0.1", "127.0.0.1", "127.0.0.1", "127.0.0.2", "127.0.0.3"))
        .containsExactly(true, true, false, true, false);

    limit.release(InetAddress.getLoopbackAddress());

    assertThat(enter("127.0.0.1", "127.0.0.2")).containsExactly(true, false);
  }

  @Test
  void anIpv6NetworkCountsAsOneAddress() throws IOException {
    assertThat(enter("fd00::1", "fd00::2", "fd00::3", "fd00:0:0:1::1"))
        .containsExactly(true, true, false, true);
  }

  @Test
  void bothPortsShareTheLimitAndAClosedConnectionFreesItsPlace(@TempDir Path folder)
      throws IOException {
    try (var broker = new TestBroker(folder).with("connections.max", 1).start()) {
      try (var wire = new Wire(broker.port())) {
        wire.call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0);

        assertThat(isServed(broker.httpPort())).isFalse();
        RawClient.until(broker.wire()::isHungUp);
      }
      RawClient.until(() -> isServed(broker.httpPort()));
    }
  }

  private static boolean isServed(int httpPort) {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), httpPort)) {
      socket.getOutputStream().write("GET /health/live HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
      return socket.getInputStream().read() == 'H';
    } catch (IOException reset) {
      return false;
    }
  }

  private List<Boolean> enter(String... addresses) throws IOException {
    List<Boolean> admitted = new ArrayList<>();
    for (String address : addresses) {
      admitted.add(limit.tryAcquire(InetAddress.getByName(address)));
    }
    return admitted;
  }
}
