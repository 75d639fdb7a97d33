package dev.millrace.cli;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Tells HotSpot's optimizing compiler where to stop inlining. By default it compiles a request's
 * whole path through Netty, Vert.x and the log as a few huge units, and discards them whenever a
 * client takes a new branch. Each recompilation costs seconds of CPU, and the code runs slowly
 * meanwhile.
 *
 * <p>A jar cannot set JVM flags, so the directives are added by a diagnostic command, as {@code
 * jcmd} would send it.
 */
final class CompilerDirectives {
  private CompilerDirectives() {}

  /**
   * Returns the outcome, for the log. Without the directives the broker only starts and warms up
   * more slowly.
   */
  static String install() {
    if (ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .anyMatch(flag -> flag.startsWith("-XX:CompilerDirectivesFile"))) {
      return "left to -XX:CompilerDirectivesFile";
    }
    try (InputStream text =
        CompilerDirectives.class.getResourceAsStream("compiler-directives.json")) {
      Path file = Files.createTempFile("millrace-", ".json");
      try {
        Files.write(file, Objects.requireNonNull(text).readAllBytes());
        return DiagnosticCommands.execute("Compiler.directives_add \"" + file + "\"").strip();
      } finally {
        Files.delete(file);
      }
    } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
      return e.toString();
    }
  }
}
