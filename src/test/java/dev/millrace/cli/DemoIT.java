package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Cli;
import dev.millrace.testing.Ports;
import io.vertx.core.json.JsonObject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The demo as a newcomer runs it. */
@Tag("heavy")
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DemoIT {
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  @TempDir Path folder;
  @TempDir Path temporary;
  @TempDir Path logs;
  private Process process;
  private JsonObject addresses;
  private Cli cli;

  @AfterEach
  void end() {
    if (process != null) {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }

  @Test
  void theJarAloneRunsItBesideWhateverHoldsItsPorts() throws Exception {
    Files.copy(Path.of("target/millrace.jar"), folder.resolve("millrace.jar"));
    int port = Ports.freeBlock(4);
    try (var busy = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      start(port, port, JAVA, "-Djava.io.tmpdir=" + temporary, "-jar", "millrace.jar", "demo");
      assertThat(addresses.encode()).doesNotContain(":" + busy.getLocalPort());

      checkThatItIsAlive();
      checkLocaleLogAndPipes();
      stop();
    }
    try (Stream<Path> files = Files.list(folder)) {
      assertThat(files).containsExactly(folder.resolve("millrace.jar"));
    }
  }

  @Test
  void aCloneRunsThreeNodesThroughTheLauncher() throws Exception {
    Process git =
        new ProcessBuilder(
                "git",
                "clone",
                "-q",
                "--depth=1",
                Path.of("").toAbsolutePath().toUri().toString(),
                folder.toString())
            .inheritIO()
            .start();
    assertThat(git.waitFor()).isZero();
    int port = Ports.freeBlock(6);
    start(port, port + 3, "./millrace", "demo", "--nodes", "3");

    checkThatItIsAlive();
    assertThat(cli.run("cluster").ok().out()).contains("3 of 3 up");
    try (InputStream json =
        URI.create(addresses.getString("console") + "v1/cluster").toURL().openStream()) {
      int controller =
          new JsonObject(new String(json.readAllBytes(), UTF_8)).getInteger("controller");
      for (String server : addresses.getString("servers").split(",", -1)) {
        assertThat(new Cli(server).run("cluster", "--json").object().getInteger("controller"))
            .isEqualTo(controller);
      }
    }
    stop();
  }

  private void start(int tcpPort, int httpPort, String... command) throws IOException {
    var builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectError(logs.resolve("err").toFile());
    builder.command().addAll(List.of("--json", "--port=" + tcpPort, "--http-port=" + httpPort));
    builder.environment().put("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
    process = builder.start();
    BufferedReader out = process.inputReader(UTF_8);
    String line = out.readLine();
    assertThat(line).as(Files.readString(logs.resolve("err"))).isNotNull();
    addresses = new JsonObject(line);
    cli = new Cli(addresses.getString("servers"));
  }

  private void checkThatItIsAlive() throws IOException {
    for (String page : List.of("console", "example", "view")) {
      try (InputStream html = URI.create(addresses.getString(page)).toURL().openStream()) {
        assertThat(new String(html.readAllBytes(), UTF_8)).contains("<script");
      }
    }
    long before = records();
    await().atMost(Duration.ofSeconds(30)).until(() -> records() > before);
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThat(cli.run("group", "describe", "alerts").out())
                    .contains("3 active, 1 standby"));
    JsonObject record = cli.run("consume", "quakes", "--count=1", "--json").object();
    assertThat(record.getString("key")).isEqualTo(record.getJsonObject("value").getString("net"));
    assertThat(cli.run("get", "quakes", "us").object().getString("net")).isEqualTo("us");
  }

  /** Checks what only a real process shows: its locale, its log and its pipes. */
  private void checkLocaleLogAndPipes() throws Exception {
    String server = "--server=" + addresses.getString("servers");
    Path script = Files.writeString(logs.resolve("script"), "exec \"$@\" größe\n");
    ProcessBuilder describe =
        BrokerProcess.command(List.of(), List.of("group", "describe", server));
    describe.command().addAll(0, List.of("sh", script.toString()));
    describe.environment().put("LC_ALL", "C");
    assertThat(describe.start().getErrorStream())
        .asString(UTF_8)
        .isEqualTo("millrace: There is no group 'größe'\n");

    Process list = BrokerProcess.command(List.of(), List.of("topic", "list", server)).start();
    list.getInputStream().close();
    assertThat(list.getErrorStream()).isEmpty();
    assertThat(list.waitFor()).isZero();
  }

  private long records() {
    return cli.run("topic", "list", "--json").array().getJsonObject(0).getLong("records");
  }

  /** Stops the demo with SIGTERM, which acts like Ctrl-C. A background job may ignore SIGINT. */
  private void stop() throws Exception {
    assertThat(Path.of(addresses.getString("dataDir"))).hasParent(temporary);
    assertThat(process.descendants()).isEmpty();
    process.toHandle().destroy();

    assertThat(process.waitFor()).isZero();
    assertThat(temporary).isEmptyDirectory();
    assertThat(Files.readString(logs.resolve("err")))
        .doesNotContain("Exception")
        .endsWith("its data is deleted.\n");
  }
}
