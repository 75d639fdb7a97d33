package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutOfMemoryGuardIT {
  @ParameterizedTest
  @ValueSource(strings = {"heap", "direct"})
  void runningOutOnAnEventLoopEndsTheProcess(String memory) throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx24m",
                "-cp",
                "target/millrace.jar" + File.pathSeparator + "target/test-classes",
                MemoryExhauster.class.getName(),
                memory)
            .start();
    try {
      assertThat(process.waitFor(60, SECONDS)).as("it ended").isTrue();
      assertThat(new String(process.getErrorStream().readAllBytes(), UTF_8))
          .contains("millrace: out of memory");
      assertThat(process.exitValue()).isEqualTo(1);
    } finally {
      process.destroyForcibly();
    }
  }

  /** Fills memory and keeps it full, where Vert.x would catch the error and carry on. */
  static final class MemoryExhauster {
    static final List<ByteBuffer> HOARD = new ArrayList<>(100_000);

    public static void main(String[] args) {
      OutOfMemoryGuard.install();
      boolean direct = args[0].equals("direct");
      Vertx.vertx()
          .runOnContext(
              unused -> {
                while (true) {
                  HOARD.add(direct ? ByteBuffer.allocateDirect(4096) : ByteBuffer.allocate(4096));
                }
              });
    }

    private MemoryExhauster() {}
  }
}
