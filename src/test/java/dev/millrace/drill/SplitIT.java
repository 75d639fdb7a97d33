package dev.millrace.drill;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link Split} in namespaces of its own. It needs root, iproute2 and nftables. */
@Tag("heavy")
class SplitIT {
  @Test
  void aSplitWithTheLeaderInTheMinorityLosesNoAcknowledgedRecord(@TempDir Path folder)
      throws Exception {
    // With its own process ids, all that the drill started ends when it does.
    List<String> command =
        new ArrayList<>(
            List.of("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"));
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Split.class.getName()));
    command.addAll(List.of(folder.toString(), Network.ownNamespace()));
    Path output = folder.resolve("output");

    Process drill =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    drill.waitFor(4, MINUTES);
    int exitCode = drill.destroyForcibly().waitFor();

    List<String> lines = Files.readAllLines(output);
    lines.forEach(System.out::println);
    String lastLines =
        String.join("\n", lines.subList(Math.max(0, lines.size() - 60), lines.size()));
    assertThat(exitCode).as(lastLines).isZero();
    assertThat(lines).contains(Split.DONE);
  }
}
