package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.BrokerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** kcat brings an older librdkafka than any other test. It must be on the PATH. */
@Tag("heavy")
class KcatIT {
  private static final List<String> LINES =
      IntStream.range(0, 500)
          .mapToObj(n -> "{\"place\":\"Amboy, Washington\",\"n\":" + n + "}")
          .toList();

  @TempDir Path folder;

  @Test
  void writesCompressedAndReadsThroughAGroupAcrossAKill() throws Exception {
    Path input = Files.write(folder.resolve("input"), LINES);
    try (var broker = new BrokerProcess(folder.resolve("broker")).start()) {
      for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
        kcat(broker, "-P", "-t", codec, "-z", codec, "-X", "linger.ms=200", "-l", input.toString());
        assertThat(storedBytes(codec)).as(codec).isBetween(1L, Files.size(input) / 2);
      }
      broker.kill();
      broker.start();

      assertThat(kcat(broker, "-L"))
          .anyMatch(line -> line.contains("topic \"zstd\" with 1 partitions"));
      for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
        assertThat(kcat(broker, "-C", "-e", "-t", codec)).isEqualTo(LINES);
      }
      String[] inGroup = {"-G", "readers", "-e", "-X", "auto.offset.reset=earliest", "gzip"};
      assertThat(kcat(broker, inGroup)).isEqualTo(LINES);
      assertThat(kcat(broker, inGroup)).isEmpty();
    }
  }

  private long storedBytes(String topic) throws Exception {
    try (var files = Files.walk(folder.resolve("broker"))) {
      return files
          .filter(
              file ->
                  file.toString().contains("/" + topic + "-") && file.toString().endsWith(".log"))
          .mapToLong(file -> file.toFile().length())
          .sum();
    }
  }

  private List<String> kcat(BrokerProcess broker, String... words) throws Exception {
    List<String> command = new ArrayList<>(List.of("kcat", "-q", "-b", broker.bootstrap()));
    command.addAll(List.of(words));
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    Process kcat =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(kcat.waitFor(60, SECONDS)).as("%s ends", command).isTrue();
      assertThat(kcat.exitValue()).as(Files.readString(err)).isZero();
      return Files.readAllLines(out, UTF_8);
    } finally {
      kcat.destroyForcibly();
    }
  }
}
