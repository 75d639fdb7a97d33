package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.Uuid;

/** One node of Apache Kafka on loopback. Clients' retries cover the time until it serves. */
final class KafkaProcess implements AutoCloseable {
  private static final String SETTINGS =
      """
      process.roles=broker,controller
      node.id=1
      listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d
      controller.listener.names=CONTROLLER
      controller.quorum.voters=1@127.0.0.1:%2$d
      log.dirs=%3$s
      offsets.topic.replication.factor=1
      offsets.topic.num.partitions=1
      transaction.state.log.replication.factor=1
      transaction.state.log.min.isr=1
      transaction.state.log.num.partitions=1
      group.initial.rebalance.delay.ms=0
      log.cleaner.dedupe.buffer.size=8388608
      """;

  private final int port = Ports.freeBlock(2);
  private final Path jars;
  private final Path output;
  private final Process process;

  KafkaProcess(Path jars, Path folder) throws IOException {
    this.jars = jars;
    output = Files.createDirectory(folder).resolve("output");
    String settings =
        Files.writeString(
                folder.resolve("server.properties"),
                SETTINGS.formatted(port, port + 1, folder.resolve("data")))
            .toString();
    String id = "--cluster-id=" + Uuid.randomUuid();
    Process format = launch("kafka.tools.StorageTool", "format", id, "--config", settings);
    assertThat(format.onExit().join().exitValue()).as(Files.readString(output)).isZero();
    process = launch("kafka.Kafka", settings);
  }

  String bootstrap() {
    return "127.0.0.1:" + port;
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.readAllLines(output).forEach(line -> System.out.println("kafka: " + line));
  }

  private Process launch(String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(List.of("java", "-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars + "/*"));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(output.toFile())
        .start();
  }
}
