package dev.millrace.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files under conf/, as far as they can be run without systemd or a container engine. */
@Tag("heavy")
class DeploymentIT {
  private static final Path UNIT = Path.of("conf/millrace.service");

  @Test
  void systemdFindsNoFaultInTheUnit() throws Exception {
    Process verify =
        new ProcessBuilder("systemd-analyze", "verify", UNIT.toString())
            .redirectErrorStream(true)
            .start();
    // An unknown key is only a warning.
    assertThat(new String(verify.getInputStream().readAllBytes(), UTF_8)).isEmpty();
    assertThat(verify.waitFor()).isZero();
  }

  @Test
  void theUnitsCommandServesAndStopsCleanly(@TempDir Path folder) throws Exception {
    String command =
        Files.readString(UNIT)
            .replace("\\\n", "")
            .replaceAll("(?s).*\nExecStart=([^\n]*).*", "$1")
            .replace("/opt/millrace/", "target/")
            .replace("/etc/millrace/", "conf/")
            .replace("/var/lib/millrace", folder.toString());
    int port = Ports.freeBlock(1);
    var builder = new ProcessBuilder(command.split(" +", -1)).redirectErrorStream(true);
    builder.environment().put("MILLRACE_TCP_PORT", "0");
    builder.environment().put("MILLRACE_HTTP_PORT", String.valueOf(port));
    Process service = builder.start();
    try {
      await()
          .atMost(NodeProcesses.TIMEOUT)
          .failFast(() -> !service.isAlive())
          .ignoreExceptions()
          .until(
              () -> new RestClient("127.0.0.1:" + port).fetch("/health/ready").statusCode() == 200);
      service.destroy();
      // Any other code would count as a failure of the unit.
      assertThat(service.waitFor()).isZero();
      assertThat(folder.resolve("clean-run")).exists();
    } finally {
      service.destroyForcibly();
    }
  }

  @Test
  void theImagesCommandAndTheComposeSettingsMakeACluster(@TempDir Path folder) throws Exception {
    assertThat(NamespaceNetwork.runInNamespaces(ComposeDrill.class, folder))
        .contains(ComposeDrill.DONE);
  }
}
