package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.BrokerProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@code serve} from the fat jar, as an operator does. */
class ServeIT {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private record Result(int exit, String out, String err) {}

  @TempDir Path folder;

  @Test
  void saysWhereItServesAndStopsCleanlyOnSigterm() throws Exception {
    try (BrokerProcess broker = new BrokerProcess(folder).start()) {
      String http = "http://127.0.0.1:" + broker.httpPort();
      assertThat(broker.output()).contains(broker.bootstrap(), http, folder.toString());
      URI.create(http + "/health/ready").toURL().openStream().close();
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrap()))) {
        admin.createTopics(List.of(new NewTopic("kept", 1, (short) 1))).all().get();
      }

      assertThat(broker.stop()).isZero();
      assertThat(broker.output()).doesNotContain("ERROR").endsWith("Millrace stopped.\n");

      broker.set("log.level", "error").start();
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrap()))) {
        assertThat(admin.listTopics().names().get()).containsExactly("kept");
      }
      assertThat(broker.output()).hasLineCount(1);
    }
  }

  @Test
  void theJvmTakesTheCompilerDirectives() {
    try (BrokerProcess broker = new BrokerProcess(folder).set("log.level", "debug").start()) {
      await().atMost(PATIENCE).until(() -> broker.output().contains("Compiler directives: "));

      assertThat(broker.output()).contains("compiler directives added");
    }
  }

  @Test
  void sigtermDuringStartUpIsACleanStopToo() {
    try (BrokerProcess broker = new BrokerProcess(folder).launch()) {
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(5))
          .until(() -> Files.exists(folder.resolve("lock")));

      assertThat(broker.stop()).isZero();
      assertThat(broker.output()).doesNotContain("Exception").endsWith("Millrace stopped.\n");
    }
  }

  @Test
  void checkReadsAFileSavedOnWindowsAndChangesNothing() throws Exception {
    Files.writeString(folder.resolve("a.yaml"), "\uFEFFnode: 4\r\ntcp:\r\n  port: 1234\r\n");

    Result result = run("serve", "--check", "--config", "a.yaml", "--set", "node=5");

    assertThat(result)
        .isEqualTo(new Result(0, "node=5\ntcp.port=1234\n", "The settings are valid.\n"));
    assertThat(folder.resolve("data")).doesNotExist();
  }

  @Test
  void aWrongSettingIsOneLineAndExitOne() throws Exception {
    Files.writeString(folder.resolve("a.yaml"), "node: 1\ntcp.prot: 1\n");

    assertRefused(run("serve", "--config", "a.yaml"), "a.yaml line 2", "tcp.prot", "tcp.port");
    assertRefused(run("serve", "--set", "http.port=web"), "--set", "http.port", "\"web\"");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp.port", "http.port"})
  void aPortInUseIsNamedWithItsSetting(String key) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        BrokerProcess broker = new BrokerProcess(folder)) {
      String port = String.valueOf(taken.getLocalPort());

      assertRefused(broker.set(key, port), key, port, "in use");
    }
  }

  @Test
  void aSecondBrokerIsRefusedTheFolderButMayCheckIt() throws Exception {
    try (BrokerProcess first = new BrokerProcess(folder.resolve("data")).start();
        BrokerProcess second = new BrokerProcess(folder.resolve("data"))) {
      assertRefused(second, folder.toString(), "locked");
      assertThat(run("serve", "--check").exit()).isZero();
      assertThat(first.isAlive()).isTrue();
    }
  }

  @Test
  void aFolderFromALaterReleaseIsRefusedAndLeftAlone() throws Exception {
    Path data = Files.createDirectory(folder.resolve("data"));
    Path identity = Files.writeString(data.resolve("node.properties"), "format=99\nnode=1\n");

    try (BrokerProcess broker = new BrokerProcess(data)) {
      assertRefused(broker, "format 99", "later release");
    }
    assertRefused(run("serve", "--check"), "format 99", "later release");
    assertThat(identity).hasContent("format=99\nnode=1\n");
  }

  @Test
  void helpAndVersionGoToStdoutAndAUsageErrorIsExitTwo() throws Exception {
    assertThat(run("--version").out()).matches("millrace \\d+\\.\\d+\\.\\d+\\S*\n");
    assertThat(run("serve", "--help").out()).contains("--config", "--set", "--check");

    for (Result wrong : List.of(run(), run("sevre"), run("serve", "--set", "node"))) {
      assertThat(wrong.exit()).isEqualTo(2);
      assertThat(wrong.out()).isEmpty();
      assertThat(wrong.err()).contains("--help");
    }
  }

  @Test
  void onlyTheFatJarConfiguresLogging() throws Exception {
    String service = "META-INF/services/ch.qos.logback.classic.spi.Configurator";
    URI thinJar = Main.class.getProtectionDomain().getCodeSource().getLocation().toURI();

    try (JarFile fat = new JarFile("target/millrace.jar");
        JarFile thin = new JarFile(Path.of(thinJar).toFile())) {
      assertThat(fat.getEntry(service)).isNotNull();
      assertThat(thin.getEntry(service)).isNull();
    }
  }

  private static void assertRefused(BrokerProcess broker, String... words) {
    assertRefused(new Result(broker.launch().awaitExit(), "", broker.output()), words);
  }

  private static void assertRefused(Result result, String... words) {
    assertThat(result.err()).hasLineCount(1).startsWith("millrace: ").contains(words);
    assertThat(result.exit()).isEqualTo(1);
    assertThat(result.out()).isEmpty();
  }

  private Result run(String... arguments) throws Exception {
    Process process =
        BrokerProcess.command(List.of(), List.of(arguments)).directory(folder.toFile()).start();
    try {
      await().atMost(PATIENCE).until(() -> !process.isAlive());
      return new Result(
          process.exitValue(),
          new String(process.getInputStream().readAllBytes(), UTF_8),
          new String(process.getErrorStream().readAllBytes(), UTF_8));
    } finally {
      process.destroyForcibly();
    }
  }
}
