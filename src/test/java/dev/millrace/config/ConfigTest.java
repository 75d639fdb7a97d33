package dev.millrace.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.model.StartupException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
  @Test
  void defaultsServeOnLoopback() {
    Config config = Config.of(Map.of());

    assertThat(config.tcpListeners())
        .containsExactly(new ListenerConfig("default", "127.0.0.1", 9092, null, false));
    assertThat(config.httpHost()).isEqualTo("127.0.0.1");
    assertThat(config.get(Settings.HTTP_PORT)).isEqualTo(8080);
    assertThat(config.get(Settings.DATA_DIR)).isEqualTo(Path.of("data"));
  }

  @Test
  void listenersInheritTheHostUnlessTheyOverrideIt() {
    Config config =
        Config.of(
            Map.of(
                "host", "0.0.0.0",
                "tcp.host", "[::1]",
                "tcp.advertised", "[fd00::7]:19092",
                "tcp.listeners.inside.port", "9093",
                "tcp.listeners.inside.advertised", "my_broker:9093"));

    assertThat(config.tcpListeners())
        .containsExactly(
            new ListenerConfig("default", "::1", 9092, new HostPort("fd00::7", 19092), false),
            new ListenerConfig("inside", "0.0.0.0", 9093, new HostPort("my_broker", 9093), false));
    assertThat(config.httpHost()).isEqualTo("0.0.0.0");
    assertThat(config.tcpListeners().get(0).advertised()).hasToString("[fd00::7]:19092");
  }

  @Test
  void originsTakeTheFormThatBrowsersSend() {
    Config config =
        Config.of(
            Map.of(
                "http.allowed-origins",
                "HTTPS://App.Example.com:443/, http://[::1]:5173,capacitor://localhost,"));

    assertThat(config.get(Settings.HTTP_ALLOWED_ORIGINS))
        .containsExactly("https://app.example.com", "http://[::1]:5173", "capacitor://localhost");
  }

  @Test
  void aTildeIsTheHomeFolder() {
    assertThat(Config.of(Map.of("data-dir", "~/logs")).get(Settings.DATA_DIR))
        .isEqualTo(Path.of(System.getProperty("user.home"), "logs"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          node                       | -1                  | expected a whole number from 0 to
          node                       | 4294967297          | expected a whole number from 0 to
          tcp.port                   | 65536               | expected a port
          tcp.port                   | 90.5                | expected a port
          tcp.idle-timeout-ms        | 10s                 | expected a whole number of 1 or more
          data-dir                   | ''                  | expected a path
          host                       | localhost:9092      | expected a host name
          tcp.advertised             | broker              | expected an address
          tcp.advertised             | 0.0.0.0:9092        | expected an address that clients can
          tcp.advertised             | [::]:9092           | expected an address that clients can
          tcp.advertised             | PLAINTEXT://a:9092  | expected an address
          topics.auto-create         | maybe               | expected true or false
          topics.partitions          | 100001              | expected at most topics.max-partitions
          log.level                  | loud                | expected one of error, warn, info
          http.allowed-origins       | app.example.com     | expected origins
          http.allowed-origins       | https://a.com/page  | expected origins
          http.allowed-origins       | https://*.a.com     | expected origins
          http.allowed-origins       | *                   | expected origins
          http.allowed-hosts         | https://a.com       | expected host names
          http.port                  | 9092                | tcp.port already uses that port
          tcp.listeners.b.port       | 8080                | http.port already uses that port
          tcp.listeners.b.host       | 127.0.0.1           | this listener needs tcp.listeners.b.port
          tcp.listeners.default.port | 9093                | that listener is set by tcp.host
          tcp.tls                    | true                | TLS needs tls.cert and tls.key
          http.tls                   | true                | TLS needs tls.cert and tls.key
          tls.cert                   | a.pem               | it needs tls.key too
          cluster.tls.ca             | a.pem               | it needs cluster.tls.cert too
          cluster.members            | 2@a:9700,3@[::1]:97 | it must list this node, and node is set to 1
          cluster.members            | 1@a:9700,1@b:9700   | node 1 is listed twice
          cluster.members            | 1@a:9700,2@a:9704   | node 2 needs five ports of its own
          cluster.members            | 1@0.0.0.0:9700      | other nodes cannot connect to
          cluster.members            | 1@a:9710            | it has this node at a:9710, and cluster.port
          cluster.members            | a:9700              | expected members as NODE@HOST:PORT
          """)
  void aWrongValueIsNamedWithItsKeyAndTheReason(String key, String value, String reason) {
    assertThatThrownBy(() -> Config.of(Map.of(key, value)))
        .isInstanceOf(StartupException.class)
        .hasMessageContaining(key + " is \"" + value + "\"; " + reason);
  }

  @ParameterizedTest
  @CsvSource({
    "tcp.prot, tcp.port",
    "dataDir, data-dir",
    "data_dir, data-dir",
    "partitions, topics.partitions",
    "tcp.data-dir, data-dir",
    "tcp.listeners.inside.prt, tcp.listeners.inside.port",
    "tcp.listener.inside.port, tcp.listeners.inside.port"
  })
  void anUnknownKeySuggestsTheNearest(String key, String nearest) {
    assertThatThrownBy(() -> Config.of(Map.of(key, "1")))
        .hasMessageEndingWith("unknown setting \"" + key + "\"; the nearest is " + nearest);
  }

  @Test
  void anErrorStaysOnOneLineAndShowsInvisibleCharacters() {
    assertThatThrownBy(() -> Config.of(Map.of("node", "1\n2\u200b")))
        .hasMessageContaining("\"1\\u000a2\\u200b\"");
  }

  @Test
  void listenersMayShareAPortOnDifferentHostsOrWhenItIsZero() {
    assertThat(Config.of(Map.of("http.port", "9092", "http.host", "127.0.0.2")).httpHost())
        .isEqualTo("127.0.0.2");
    assertThat(Config.of(Map.of("http.port", "0", "tcp.port", "0")).tcpListeners()).hasSize(1);
  }
}
