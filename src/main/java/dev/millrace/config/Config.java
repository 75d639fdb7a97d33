package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** A node's settings, validated and immutable. {@link ConfigLoader} gathers them. */
public final class Config {
  private final Map<String, RawSetting> given = new LinkedHashMap<>();
  private final Map<Setting<?>, Object> values = new HashMap<>();
  private final List<ListenerConfig> tcpListeners;

  /** A later value for a key overrides an earlier one. */
  Config(List<RawSetting> rawSettings) {
    for (RawSetting rawSetting : rawSettings) {
      if (!SettingKeys.isKnown(rawSetting.key())) {
        throw SettingKeys.unknown(rawSetting.key(), rawSetting.source());
      }
      given.put(rawSetting.key(), rawSetting);
    }
    for (Setting<?> setting : Settings.all()) {
      parse(setting.key(), setting.type()).ifPresent(value -> values.put(setting, value));
    }
    tcpListeners = readListeners();
    new ConfigValidator(this).validate();
  }

  /**
   * The defaults, overridden by these dotted keys. The environment plays no part.
   *
   * @throws StartupException if a key is unknown or a value is wrong
   */
  public static Config of(Map<String, String> settings) {
    return new Config(
        settings.entrySet().stream()
            .map(entry -> new RawSetting(entry.getKey(), entry.getValue(), "settings"))
            .toList());
  }

  @SuppressWarnings("unchecked") // Each value came from its own setting's parser.
  public <T> T get(Setting<T> setting) {
    return (T) values.getOrDefault(setting, setting.defaultValue());
  }

  /** The listeners for Kafka's protocol. The first is {@link ListenerConfig#DEFAULT_NAME}. */
  public List<ListenerConfig> tcpListeners() {
    return tcpListeners;
  }

  /** May read a file, and throws a {@link StartupException} if that is unreadable or invalid. */
  public Optional<Secret> adminPassword() {
    return SecretSetting.ADMIN_PASSWORD.readFrom(this);
  }

  /** The secret that signs tokens. Like {@link #adminPassword}, this may read a file. */
  public Optional<Secret> tokenSecret() {
    return SecretSetting.TOKEN_SECRET.readFrom(this);
  }

  /** What this cluster proves to its OpenID Connect provider. This too may read a file. */
  public Optional<Secret> oidcClientSecret() {
    return SecretSetting.OIDC_CLIENT_SECRET.readFrom(this);
  }

  /** The secret that nodes prove to each other. This too may read a file. */
  public Optional<Secret> clusterSecret() {
    Optional<Secret> secret = SecretSetting.CLUSTER_SECRET.readFrom(this);
    if (secret.isPresent() && get(Settings.CLUSTER_TLS_CA).isPresent()) {
      throw invalid(Settings.CLUSTER_TLS_CA.key(), "cluster.secret is set too; keep one of them");
    }
    return secret;
  }

  /** The fields of each pipe under {@code pipes}, by dotted name and not yet checked. */
  public SortedMap<String, Map<String, PipeField>> pipes() {
    SortedMap<String, Map<String, PipeField>> pipes = new TreeMap<>();
    for (RawSetting each : given.values()) {
      if (SettingKeys.isPipeKey(each.key())) {
        String[] steps = each.key().split("\\.", 3);
        pipes
            .computeIfAbsent(steps[1], unused -> new LinkedHashMap<>())
            .put(steps[2], new PipeField(each.text(), each.written(), each.source()));
      }
    }
    return pipes;
  }

  public String httpHost() {
    return get(Settings.HTTP_HOST).orElse(get(Settings.HOST));
  }

  public boolean httpUsesTls() {
    return usesTls(Settings.HTTP_TLS.key());
  }

  public String clusterHost() {
    return get(Settings.CLUSTER_HOST).orElse(get(Settings.HOST));
  }

  /** How many nodes {@code cluster.members} lists, or 1. */
  public int nodeCount() {
    return Math.max(1, get(Settings.CLUSTER_MEMBERS).size());
  }

  /** The settings that were given rather than left at their defaults, as text, by key. */
  public SortedMap<String, String> given() {
    SortedMap<String, String> texts = new TreeMap<>();
    given.forEach(
        (key, rawSetting) ->
            texts.put(
                key,
                SettingKeys.isPipeKey(key)
                    ? rawSetting.written().strip()
                    : rawSetting.displayText()));
    return texts;
  }

  boolean isGiven(String key) {
    return given.containsKey(key);
  }

  /**
   * The error for an invalid value. The key must have been given, since a default is never invalid.
   */
  StartupException invalid(String key, String reason) {
    return Objects.requireNonNull(given.get(key)).invalid(reason);
  }

  private <T> Optional<T> parse(String key, SettingType<T> type) {
    return Optional.ofNullable(given.get(key)).map(rawSetting -> rawSetting.parse(type));
  }

  private List<ListenerConfig> readListeners() {
    Map<String, ListenerConfig> named = new LinkedHashMap<>();
    for (RawSetting rawSetting : given.values()) {
      SettingKeys.listenerName(rawSetting.key())
          .ifPresent(name -> named.computeIfAbsent(name, unused -> readListener(name, rawSetting)));
    }
    List<ListenerConfig> listeners = new ArrayList<>();
    listeners.add(
        new ListenerConfig(
            ListenerConfig.DEFAULT_NAME,
            get(Settings.TCP_HOST).orElse(get(Settings.HOST)),
            get(Settings.TCP_PORT),
            get(Settings.TCP_ADVERTISED).orElse(null),
            usesTls(Settings.TCP_TLS.key())));
    listeners.addAll(named.values());
    return List.copyOf(listeners);
  }

  private ListenerConfig readListener(String name, RawSetting firstMention) {
    if (name.equalsIgnoreCase(ListenerConfig.DEFAULT_NAME)) {
      throw firstMention.invalid("that listener is set by tcp.host, tcp.port and tcp.advertised");
    }
    String prefix = "tcp.listeners." + name + ".";
    return new ListenerConfig(
        name,
        parse(prefix + "host", SettingType.HOST).orElse(get(Settings.HOST)),
        parse(prefix + "port", SettingType.PORT)
            .orElseThrow(() -> firstMention.invalid("this listener needs " + prefix + "port too")),
        parse(prefix + "advertised", SettingType.ADVERTISED).orElse(null),
        usesTls(prefix + "tls"));
  }

  /** A certificate turns TLS on for every listener that does not say otherwise. */
  private boolean usesTls(String key) {
    return parse(key, SettingType.BOOLEAN).orElse(get(Settings.TLS_CERT).isPresent());
  }
}
