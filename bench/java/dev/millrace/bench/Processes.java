package dev.millrace.bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

/** The servers' processes, as /proc shows them. */
final class Processes {
  private final List<String> pids;

  Processes(String commaSeparated) {
    pids = List.of(commaSeparated.split(",", -1));
  }

  /**
   * Repeats a round until the JIT compilers, ours and the brokers', use under 3% of a core in it.
   */
  void warmUp(int mostRounds, Callable<?> round) throws Exception {
    for (int i = 0; i < mostRounds; i++) {
      double compiling = compilerCpu();
      long start = System.nanoTime();
      round.call();
      if (compilerCpu() - compiling < 0.03 * (System.nanoTime() - start) / 1e9) return;
    }
  }

  double cpuSeconds() throws IOException {
    double seconds = 0;
    for (String pid : pids) seconds += cpu(Files.readString(Path.of("/proc", pid, "stat")));
    return seconds;
  }

  double cpuSecondsWithoutCompilers() throws IOException {
    return cpuSeconds() - compilerCpu(pids);
  }

  private double compilerCpu() throws IOException {
    return compilerCpu(List.of("self")) + compilerCpu(pids);
  }

  private static double compilerCpu(List<String> processes) throws IOException {
    double seconds = 0;
    for (String pid : processes) {
      for (File thread : Path.of("/proc", pid, "task").toFile().listFiles()) {
        try {
          String stat = Files.readString(thread.toPath().resolve("stat"));
          if (stat.contains("CompilerThre")) seconds += cpu(stat);
        } catch (IOException threadEnded) {
          // It compiles no more.
        }
      }
    }
    return seconds;
  }

  /** User and system seconds, from a line of /proc/PID/stat. */
  private static double cpu(String stat) {
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) / 100.0;
  }
}
