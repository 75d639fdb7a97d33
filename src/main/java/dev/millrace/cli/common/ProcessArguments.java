package dev.millrace.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The process's arguments and environment variables as UTF-8. Under the C locale, as in containers
 * and cron jobs, Java turns every non-ASCII byte into U+FFFD. On Linux, /proc still has the bytes.
 */
public final class ProcessArguments {
  private ProcessArguments() {}

  public static String[] arguments(String[] decoded) {
    List<String> all = hasReplacementChar(Arrays.asList(decoded)) ? read("cmdline") : List.of();
    return all.size() > decoded.length
        ? all.subList(all.size() - decoded.length, all.size()).toArray(String[]::new)
        : decoded;
  }

  static Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>(System.getenv());
    if (hasReplacementChar(variables.values())) {
      for (String entry : read("environ")) {
        String[] parts = entry.split("=", 2);
        variables.put(parts[0], parts[parts.length - 1]);
      }
    }
    return variables;
  }

  private static boolean hasReplacementChar(Collection<String> texts) {
    return String.join("", texts).indexOf(0xfffd) >= 0;
  }

  private static List<String> read(String name) {
    try {
      String all = new String(Files.readAllBytes(Path.of("/proc/self", name)), UTF_8);
      List<String> entries = List.of(all.split("\0", -1));
      return entries.subList(0, entries.size() - 1);
    } catch (IOException notLinux) {
      return List.of();
    }
  }
}
