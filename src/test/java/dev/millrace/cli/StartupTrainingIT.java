package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher runs the training unseen, so nothing else would notice that it fails. */
@Tag("heavy")
class StartupTrainingIT {
  private static final String JAR = "target/millrace.jar";

  @Test
  void aCommandTakesItsClassesFromTheArchive(@TempDir Path folder) throws Exception {
    Path archive = folder.resolve("classes.jsa");
    java("-XX:ArchiveClassesAtExit=" + archive, "-cp", JAR, StartupTraining.class.getName());

    assertThat(
            java(
                "-XX:SharedArchiveFile=" + archive, "-verbose:class", "-jar", JAR, "produce", "-h"))
        .contains("ProduceCommand source: shared objects file");
  }

  private static String java(String... args) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(args));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
