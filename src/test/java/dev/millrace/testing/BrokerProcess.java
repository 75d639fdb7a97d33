package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The fat jar as a process on free loopback ports, for tests named *IT.
 *
 * <pre>{@code
 * try (BrokerProcess broker = new BrokerProcess(folder, "-Xmx128m").set("node", "2").start()) {
 *   broker.kill();
 *   broker.start();
 * }
 * }</pre>
 */
public final class BrokerProcess implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final List<String> jvmFlags;
  private final Map<String, String> settings = new LinkedHashMap<>();
  private final Path outputFile;
  private List<String> launcher = List.of();
  private List<String> configArguments = List.of();
  private Process process;

  public BrokerProcess(Path dataDir, String... jvmFlags) {
    this.jvmFlags = List.of(jvmFlags);
    settings.put("data-dir", dataDir.toString());
    settings.put("tcp.port", String.valueOf(Ports.freeBlock(1)));
    settings.put("http.port", String.valueOf(Ports.freeBlock(1)));
    try {
      outputFile = Files.createTempFile("millrace-", ".out");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The command that runs the fat jar, with none of this process's MILLRACE_ variables. */
  public static ProcessBuilder command(List<String> jvmFlags, List<String> arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(jvmFlags);
    command.addAll(List.of("-jar", Path.of("target/millrace.jar").toAbsolutePath().toString()));
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().keySet().removeIf(name -> name.startsWith("MILLRACE_"));
    return builder;
  }

  /** Adds a setting, from the next start on. */
  public BrokerProcess set(String key, String value) {
    settings.put(key, value);
    return this;
  }

  public BrokerProcess config(Path file) {
    configArguments = List.of("--config", file.toString());
    return this;
  }

  /** Puts a command before {@code java}, such as one that enters a namespace. */
  public BrokerProcess through(List<String> launcher) {
    this.launcher = launcher;
    return this;
  }

  /** Starts the broker, or starts it again on the same ports, and waits until it serves. */
  public BrokerProcess start() {
    return launch().awaitServing();
  }

  /** After {@link #launch}, for nodes that need each other to start. */
  public BrokerProcess awaitServing() {
    try {
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(20))
          .until(() -> hasPrintedStartUpLine() || !process.isAlive());
    } catch (RuntimeException timedOut) {
      kill();
    }
    if (!process.isAlive()) {
      String output = output();
      close();
      throw new AssertionError("The broker did not start:\n" + output);
    }
    return this;
  }

  /** Starts the process without waiting, for a start that should fail or be interrupted. */
  public BrokerProcess launch() {
    if (isAlive()) {
      throw new IllegalStateException("The broker is already running");
    }
    List<String> arguments = new ArrayList<>(List.of("serve"));
    arguments.addAll(configArguments);
    settings.forEach((key, value) -> arguments.addAll(List.of("--set", key + "=" + value)));
    ProcessBuilder builder = command(jvmFlags, arguments);
    builder.command().addAll(0, launcher);
    try {
      process =
          builder
              .redirectErrorStream(true)
              .redirectOutput(Redirect.to(outputFile.toFile()))
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  /** As kill -9 does. Returns once the process is gone. */
  public void kill() {
    process.destroyForcibly();
    awaitExit();
  }

  /** Sends SIGTERM, and gives the exit code. */
  public int stop() {
    process.destroy();
    return awaitExit();
  }

  public void signal(String name) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder("kill", "-" + name, String.valueOf(pid())).start().waitFor())
        .isZero();
  }

  public int awaitExit() {
    await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> !process.isAlive());
    return process.exitValue();
  }

  public boolean isAlive() {
    return process != null && process.isAlive();
  }

  public long pid() {
    return process.pid();
  }

  public String bootstrap() {
    return host() + ":" + tcpPort();
  }

  public String host() {
    return settings.getOrDefault("host", "127.0.0.1");
  }

  public int tcpPort() {
    return Integer.parseInt(settings.get("tcp.port"));
  }

  public int httpPort() {
    return Integer.parseInt(settings.get("http.port"));
  }

  /** Standard output and error since the latest start. */
  public String output() {
    try {
      return new String(Files.readAllBytes(outputFile), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (isAlive()) {
      kill();
    }
    try {
      Files.deleteIfExists(outputFile);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private boolean hasPrintedStartUpLine() {
    return output().lines().anyMatch(line -> line.startsWith("Millrace node"));
  }
}
