package dev.millrace.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.model.StartupException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigLoaderTest {
  @TempDir Path folder;
  private final Map<String, String> environment = new HashMap<>();
  private final List<String> warnings = new ArrayList<>();

  @Test
  void setOverridesTheEnvironmentWhichOverridesTheFile() throws IOException {
    environment.put("MILLRACE_TCP_PORT", "2");
    environment.put("MILLRACE_DATA_DIR", "from-variable");

    Config config = load("node: 7\ndata-dir: from-file\ntcp.port: 1", "tcp.port=4", "tcp.port=3");

    assertThat(config.given())
        .isEqualTo(Map.of("node", "7", "data-dir", "from-variable", "tcp.port", "3"));
  }

  @Test
  void aStrayVariableOnlyWarns() throws IOException {
    environment.put("MILLRACE_DATADIR", "x");
    environment.put("MILLRACE_HTTP_PORT", "tcp://10.0.0.7:8080");
    environment.put("MILLRACE_SERVER", "localhost:9092");
    environment.put("MILLRACE_PASSWORD", "for the other commands");
    environment.put("MILLRACE_NEW_PASSWORD", "for the other commands");
    environment.put("MILLRACE_NODE", "");

    assertThat(load("").given()).isEmpty();
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("MILLRACE_DATADIR", "the nearest is MILLRACE_DATA_DIR");
  }

  @Test
  void variablesAddListenersAndOverrideThoseOfTheFile() throws IOException {
    environment.put("MILLRACE_TCP_LISTENERS_IN_HOUSE_PORT", "2");
    environment.put("MILLRACE_TCP_LISTENERS_FAR_AWAY_PORT", "3");

    assertThat(load("tcp.listeners.In_House.port: 1").given())
        .isEqualTo(Map.of("tcp.listeners.In_House.port", "2", "tcp.listeners.far-away.port", "3"));
  }

  @Test
  void aVariableLeavesOneListenerUnencrypted() throws IOException {
    environment.put("MILLRACE_TCP_LISTENERS_INSIDE_TLS", "false");

    Config config = load("tls: {cert: a.pem, key: a.pem}\ntcp.listeners.inside.port: 1");

    assertThat(config.tcpListeners()).extracting(ListenerConfig::tls).containsExactly(true, false);
  }

  @Test
  void anErrorNamesTheVariableOrTheFlag() {
    assertThatThrownBy(() -> load("", "node=x")).hasMessageStartingWith("--set: node is \"x\"");
    environment.put("MILLRACE_NODE", "y");
    assertThatThrownBy(() -> load("")).hasMessageStartingWith("variable MILLRACE_NODE: node is");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tcp:\n  port: 1\nhttp:\n  allowed-hosts:\n  - a\n  - b\n",
        "tcp.port: '1'\rhttp.allowed-hosts: a,b\r",
        "---\r\ntcp:\r\nhttp: {allowed-hosts: [a, b]}\r\ntcp.port: 1 # why\r\nhost:\r\n",
        "{\"tcp\":{\"port\":1},\"http.allowed-hosts\":[\"a\",\"b\"],\"host\":null}",
        "{\n\t\"tcp\": {\n\t\t\"port\": 1\n\t},\n\t\"http.allowed-hosts\": \"a,b\"\n}"
      })
  void everySpellingMeansTheSame(String text) throws IOException {
    Config config = load(text);

    assertThat(config.given()).containsOnlyKeys("tcp.port", "http.allowed-hosts");
    assertThat(config.get(Settings.TCP_PORT)).isEqualTo(1);
    assertThat(config.get(Settings.HTTP_ALLOWED_HOSTS)).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void anyUnicodeEncodingWorksWithAByteOrderMark(String encoding) throws IOException {
    byte[] bytes = "\uFEFFnode: 3 # größer\r\n".getBytes(Charset.forName(encoding));
    assertThat(load(bytes).get(Settings.NODE)).isEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\uFEFF", "# nothing\n", "---\n", "{}"})
  void anEmptyFileGivesTheDefaults(String text) throws IOException {
    assertThat(load(text).given()).isEmpty();
  }

  @Test
  void variablesExpandAsTextAndOnlyInValues() throws IOException {
    environment.put("BASE", "a: $1 #${b}");

    Config config = load("# ${UNSET}\ndata-dir: ${BASE}/$${x}\nnode: ${UNSET:-5}");

    assertThat(config.given()).isEqualTo(Map.of("data-dir", "a: $1 #${b}/${x}", "node", "5"));
  }

  static Stream<Arguments> wrongFiles() {
    return Stream.of(
        arguments("node: 1\ntcp:\n  prot: 1", "line 3: unknown setting \"tcp.prot\"; the nearest"),
        arguments("topic:\n  partitions: 1", "the nearest is topics.partitions"),
        arguments("\r\n\r\ntcp.port: http", "line 3: tcp.port is \"http\"; expected a port"),
        arguments("node: 1\nnode: 2", "line 2: node is already set on line 1"),
        arguments("tcp.port: 1\ntcp:\n  port: 2", "line 3: tcp.port is already set on line 1"),
        arguments("tcp:\n  port: 1\ntcp:\n  host: a", "line 3: tcp is already set on line 1"),
        arguments("tcp:\n\tport: 1", "line 2: YAML does not allow a tab here"),
        arguments("node:\u00a01\nhost: a", "line 1: a no-break space (U+00A0) follows the colon"),
        arguments("tcp: 9092", "line 1: tcp takes no value of its own"),
        arguments("node: [1]", "not a list"),
        arguments("node:\n  id: 1", "line 2: node has more nested under it"),
        arguments("node=1", "line 1: expected lines of \"key: value\""),
        arguments("node: 1\nhost: \"a", "line 2: this is not valid YAML"),
        arguments("node: 1\n---\nnode: 2", "line 2: this is not valid YAML"),
        arguments("node: 1\nhost: \u0007", "line 2: the control character U+0007"),
        arguments("data-dir: ${NOWHERE}/x", "line 1: data-dir uses ${NOWHERE}, but that variable"),
        arguments("tcp: &loop\n  listeners: *loop", "tcp.listeners.listeners.listeners"));
  }

  @ParameterizedTest
  @MethodSource("wrongFiles")
  void aWrongFileGivesOneLineThatSaysWhere(String text, String expected) {
    assertThatThrownBy(() -> load(text))
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll("broker.yaml", expected)
        .hasMessageNotContaining("\n");
  }

  @Test
  void aFileThatCannotBeReadSaysWhy() {
    assertThatThrownBy(() -> load("node: 1\ndata-dir: größe".getBytes(ISO_8859_1)))
        .hasMessageContaining("line 2: this is not UTF-8 text");
    assertThatThrownBy(() -> load(new byte[2 << 20])).hasMessageContaining("too large");
    assertThatThrownBy(() -> load(folder)).hasMessageContaining("is a folder");
    assertThatThrownBy(() -> load(folder.resolve("none.yaml")))
        .hasMessageEndingWith("none.yaml does not exist");
  }

  private Config load(String text, String... overrides) throws IOException {
    return load(text.getBytes(UTF_8), overrides);
  }

  private Config load(byte[] bytes, String... overrides) throws IOException {
    return load(Files.write(folder.resolve("broker.yaml"), bytes), overrides);
  }

  private Config load(Path file, String... overrides) {
    return ConfigLoader.load(file, environment, List.of(overrides), warnings::add);
  }
}
