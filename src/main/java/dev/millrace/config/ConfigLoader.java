package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers settings: {@code --set} overrides the environment, which overrides the file. */
public final class ConfigLoader {
  private static final String PREFIX = "MILLRACE_";
  private static final Pattern LISTENER_VARIABLE =
      Pattern.compile("MILLRACE_TCP_LISTENERS_([A-Z0-9_]{1,64})_(HOST|PORT|ADVERTISED|TLS)");

  /** Variables of the client commands, which are no misspelt settings. */
  private static final Set<String> CLIENT_VARIABLES =
      Set.of("MILLRACE_SERVER", "MILLRACE_PASSWORD", "MILLRACE_NEW_PASSWORD");

  private ConfigLoader() {}

  /**
   * Reads and checks everything.
   *
   * @param overrides the {@code KEY=VALUE} arguments of {@code --set}
   * @param warnings is told of each variable that looks like a setting but is not one
   * @throws StartupException if the file cannot be read, a key is unknown or a value is wrong
   */
  public static Config load(
      @Nullable Path file,
      Map<String, String> environment,
      List<String> overrides,
      Consumer<String> warnings) {
    List<RawSetting> rawSettings = new ArrayList<>();
    if (file != null) {
      rawSettings.addAll(ConfigFile.read(file, environment));
    }
    List<RawSetting> fromOverrides = overrides.stream().map(ConfigLoader::override).toList();
    List<String> keys =
        Stream.concat(
                Settings.all().stream().map(Setting::key),
                Stream.concat(rawSettings.stream(), fromOverrides.stream()).map(RawSetting::key))
            .toList();
    new TreeMap<>(environment)
        .forEach((name, text) -> variable(name, text, keys, warnings).ifPresent(rawSettings::add));
    rawSettings.addAll(fromOverrides);
    return new Config(rawSettings);
  }

  private static RawSetting override(String argument) {
    int equals = argument.indexOf('=');
    if (equals < 1) {
      throw new StartupException("--set: expected KEY=VALUE, not " + RawSetting.quote(argument));
    }
    return new RawSetting(
        argument.substring(0, equals).strip(), argument.substring(equals + 1), "--set");
  }

  private static Optional<RawSetting> variable(
      String name, String text, List<String> keys, Consumer<String> warnings) {
    // Kubernetes sets MILLRACE_HTTP_PORT=tcp://... for a service called millrace-http.
    boolean injected = text.startsWith("tcp://");
    if (!name.startsWith(PREFIX) || CLIENT_VARIABLES.contains(name) || injected || text.isEmpty()) {
      return Optional.empty();
    }
    Optional<String> key = keyOf(name, keys);
    if (key.isEmpty()) {
      String nearest = SettingKeys.nearest(name.substring(PREFIX.length()).replace('_', '.'));
      warnings.accept(
          "Ignoring the variable %s, which names no setting; the nearest is %s"
              .formatted(RawSetting.quote(name), variableOf(nearest)));
    }
    return key.map(
        found -> new RawSetting(found, text, false, "variable " + name, "${" + name + "}"));
  }

  /** A variable's name loses case and hyphens, so a listener keeps the spelling used elsewhere. */
  private static Optional<String> keyOf(String variable, List<String> keys) {
    Matcher listener = LISTENER_VARIABLE.matcher(variable);
    if (!listener.matches()) {
      return keys.stream().filter(key -> variableOf(key).equals(variable)).findFirst();
    }
    String name =
        keys.stream()
            .flatMap(key -> SettingKeys.listenerName(key).stream())
            .filter(known -> variableOf(known).equals(PREFIX + listener.group(1)))
            .findFirst()
            .orElse(listener.group(1).toLowerCase(Locale.ROOT).replace('_', '-'));
    return Optional.of("tcp.listeners." + name + "." + listener.group(2).toLowerCase(Locale.ROOT));
  }

  private static String variableOf(String key) {
    return PREFIX + key.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
  }
}
