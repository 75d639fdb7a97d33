package dev.millrace.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Topic;
import java.io.BufferedReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Confluent's Python serializers on three nodes. The script makes the checks. */
@Tag("heavy")
class PythonSerializersIT {
  @Test
  void allThreeFormatsEvolveWhileTheRegistrysLeaderIsKilled(@TempDir Path root) throws Exception {
    try (NodeProcesses nodes = new NodeProcesses(root).form(1, 2, 3)) {
      List<String> command =
          new ArrayList<>(
              List.of(
                  "target/librdkafka/bin/python",
                  "src/test/resources/librdkafka/serializers.py",
                  nodes.bootstrap()));
      for (int node = 1; node <= 3; node++) {
        command.add("http://127.0.0.1:" + nodes.get(node).httpPort());
      }
      var builder = new ProcessBuilder(command).redirectErrorStream(true);
      builder.environment().put("no_proxy", "127.0.0.1");
      Process script = builder.start();
      List<String> output = new ArrayList<>();
      try (BufferedReader lines = script.inputReader(UTF_8)) {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          output.add(line);
          if (line.equals("Kill a node")) {
            NodeProcesses.eventually(
                "the schemas are on every node",
                () -> assertThat(nodes.logs(1, Topic.SCHEMAS).at("/0/inSync")).hasSize(3));
            nodes.get(nodes.logs(1, Topic.SCHEMAS).at("/0/leader").asInt()).kill();
            script.getOutputStream().close();
          }
        }
        assertThat(script.waitFor()).as(String.join("\n", output)).isZero();
        assertThat(output)
            .contains("Kill a node", "Checked avro", "Checked protobuf", "Checked json");
      } finally {
        script.destroyForcibly();
      }
    }
  }
}
