package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which setting keys exist, and which one a misspelt key was probably meant to be. */
final class SettingKeys {
  private static final List<String> LISTENER_FIELDS = List.of("host", "port", "advertised", "tls");
  private static final Pattern LISTENER_SECTION =
      Pattern.compile("tcp\\.listeners(\\.[\\w-]{1,64})?");
  private static final Pattern LISTENER_KEY =
      Pattern.compile("tcp\\.listeners\\.([\\w-]{1,64})\\.(host|port|advertised|tls)");
  private static final Pattern NEAR_LISTENER_KEY =
      Pattern.compile("tcp\\.[\\w-]+\\.([\\w-]{1,64})(\\..*)?");

  private static final Pattern PIPE_SECTION = Pattern.compile("pipes(\\.[^.]+)?");
  private static final Pattern PIPE_KEY = Pattern.compile("pipes\\.[^.]+\\..+");

  private SettingKeys() {}

  /** Whether the key is {@code pipes.NAME.FIELD}. The pipe package validates the fields. */
  static boolean isPipeKey(String key) {
    return PIPE_KEY.matcher(key).matches();
  }

  static boolean isKnown(String key) {
    return declared().contains(key) || isPipeKey(key) || listenerName(key).isPresent();
  }

  /** Whether other keys are nested under this one. */
  static boolean isSection(String key) {
    return LISTENER_SECTION.matcher(key).matches()
        || PIPE_SECTION.matcher(key).matches()
        || declared().stream().anyMatch(known -> known.startsWith(key + "."));
  }

  /** The NAME in {@code tcp.listeners.NAME.port} and its siblings. */
  static Optional<String> listenerName(String key) {
    Matcher parts = LISTENER_KEY.matcher(key);
    return parts.matches() ? Optional.of(parts.group(1)) : Optional.empty();
  }

  static StartupException unknown(String key, String source) {
    return new StartupException(
        "%s: unknown setting %s; the nearest is %s"
            .formatted(source, RawSetting.quote(key), nearest(key)));
  }

  static String nearest(String key) {
    String wanted = key.substring(0, Math.min(key.length(), 200)).toLowerCase(Locale.ROOT);
    List<String> candidates = new ArrayList<>(declared());
    candidates.add("pipes.NAME.from.topic");
    Matcher listener = NEAR_LISTENER_KEY.matcher(key);
    String name = listener.matches() ? listener.group(1) : "NAME";
    LISTENER_FIELDS.forEach(field -> candidates.add("tcp.listeners." + name + "." + field));
    return candidates.stream()
        .min(Comparator.comparingInt(candidate -> distance(wanted, candidate)))
        .orElseThrow();
  }

  private static List<String> declared() {
    return Settings.all().stream().map(Setting::key).toList();
  }

  /**
   * Edit distance, except that a valid name in the wrong section (bad indentation) counts as close.
   */
  private static int distance(String key, String candidate) {
    int edits = editDistance(key, candidate);
    boolean misplaced =
        candidate.endsWith("." + key)
            || candidate.startsWith(key + ".")
            || key.endsWith("." + candidate);
    return misplaced ? Math.min(2 * edits, 3) : 2 * edits;
  }

  private static int editDistance(String a, String b) {
    int[] row = new int[b.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
