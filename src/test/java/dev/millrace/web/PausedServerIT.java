package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.BrokerProcess;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class PausedServerIT {
  @Test
  void theServersOwnPauseIsNotTakenForItsClientsSilence(@TempDir Path folder) throws Exception {
    try (var broker = new BrokerProcess(folder).start();
        var client = new RawSocketClient(broker.httpPort()).upgrade()) {
      exchangePing(client);
      broker.signal("STOP");
      try {
        client.socket.setSoTimeout(9000);
        assertThatThrownBy(client::receive).isInstanceOf(SocketTimeoutException.class);
      } finally {
        broker.signal("CONT");
      }
      client.socket.setSoTimeout(20_000);
      assertThat(client.readFrame().head()).as("a ping").isEqualTo(0x89);
      exchangePing(client);
    }
  }

  private static void exchangePing(RawSocketClient client) throws Exception {
    client.write(RawSocketClient.frame(0x81, TestJson.text("{'op':'ping','id':'p'}")));
    assertThat(client.receive().get("op").asText()).isEqualTo("pong");
  }
}
