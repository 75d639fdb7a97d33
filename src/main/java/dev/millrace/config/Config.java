package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** A node's settings, all checked and never changed. {@link ConfigLoader} gathers them. */
public final class Config {
  private static final int CLUSTER_PORTS = 5;

  private final Map<String, Assignment> given = new LinkedHashMap<>();
  private final Map<Setting<?>, Object> values = new HashMap<>();
  private final List<ListenerConfig> tcpListeners;

  /** A later assignment to a key beats an earlier one. */
  Config(List<Assignment> assignments) {
    for (Assignment assignment : assignments) {
      if (!Keys.isKnown(assignment.key())) {
        throw Keys.unknown(assignment.key(), assignment.source());
      }
      given.put(assignment.key(), assignment);
    }
    for (Setting<?> setting : Settings.all()) {
      parse(setting.key(), setting.type()).ifPresent(value -> values.put(setting, value));
    }
    tcpListeners = readListeners();

    refuseIncompleteTls();
    refuseImpossibleMembers();
    refuseSharedPorts();
    refuseImpossiblePartitionDefault();
  }

  /**
   * The defaults, overridden by these dotted keys. The environment plays no part.
   *
   * @throws StartupException if a key is unknown or a value is wrong
   */
  public static Config of(Map<String, String> settings) {
    return new Config(
        settings.entrySet().stream()
            .map(entry -> new Assignment(entry.getKey(), entry.getValue(), "settings"))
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

  /** It may read a file, and throws a {@link StartupException} if that will not do. */
  public Optional<Secret> adminPassword() {
    return readSecret(Settings.AUTH_ADMIN_PASSWORD, Settings.AUTH_ADMIN_PASSWORD_FILE);
  }

  /** The fields of each pipe under {@code pipes}, by dotted name and not yet checked. */
  public SortedMap<String, Map<String, PipeField>> pipes() {
    SortedMap<String, Map<String, PipeField>> pipes = new TreeMap<>();
    for (Assignment each : given.values()) {
      if (Keys.isOfPipe(each.key())) {
        String[] steps = each.key().split("\\.", 3);
        pipes
            .computeIfAbsent(steps[1], unused -> new LinkedHashMap<>())
            .put(steps[2], new PipeField(each.text(), each.written(), each.source()));
      }
    }
    return pipes;
  }

  /** What signs tokens. As {@link #adminPassword}, it may read a file. */
  public Optional<Secret> tokenSecret() {
    return readSecret(Settings.AUTH_JWT_SECRET, Settings.AUTH_JWT_SECRET_FILE);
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

  /** The settings that were given rather than left at their defaults, as text, by key. */
  public SortedMap<String, String> given() {
    SortedMap<String, String> texts = new TreeMap<>();
    given.forEach(
        (key, assignment) ->
            texts.put(key, Keys.isOfPipe(key) ? assignment.written().strip() : assignment.shown()));
    return texts;
  }

  private <T> Optional<T> parse(String key, ValueType<T> type) {
    return Optional.ofNullable(given.get(key)).map(assignment -> assignment.parse(type));
  }

  private List<ListenerConfig> readListeners() {
    Map<String, ListenerConfig> named = new LinkedHashMap<>();
    for (Assignment assignment : given.values()) {
      Keys.listenerName(assignment.key())
          .ifPresent(name -> named.computeIfAbsent(name, unused -> readListener(name, assignment)));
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

  private ListenerConfig readListener(String name, Assignment firstMention) {
    if (name.equalsIgnoreCase(ListenerConfig.DEFAULT_NAME)) {
      throw firstMention.refuse("that listener is set by tcp.host, tcp.port and tcp.advertised");
    }
    String prefix = "tcp.listeners." + name + ".";
    return new ListenerConfig(
        name,
        parse(prefix + "host", ValueType.HOST).orElse(get(Settings.HOST)),
        parse(prefix + "port", ValueType.PORT)
            .orElseThrow(() -> firstMention.refuse("this listener needs " + prefix + "port too")),
        parse(prefix + "advertised", ValueType.ADVERTISED).orElse(null),
        usesTls(prefix + "tls"));
  }

  /** A secret is given as it is, or as the file that holds it. */
  private Optional<Secret> readSecret(
      Setting<Optional<Secret>> plain, Setting<Optional<Path>> file) {
    Optional<Path> path = get(file);
    if (path.isEmpty()) {
      return get(plain);
    }
    if (get(plain).isPresent()) {
      throw refuse(file.key(), plain + " is set too; keep one of them");
    }
    if (!Files.isRegularFile(path.get()) || !Files.isReadable(path.get())) {
      throw refuse(file.key(), "that is no file that this user can read");
    }
    return new Assignment(plain.key(), TextFile.read(path.get()), path.get().toString())
        .parse(plain.type());
  }

  /** A certificate turns TLS on for every listener that does not say otherwise. */
  private boolean usesTls(String key) {
    boolean hasCertificate = get(Settings.TLS_CERT).isPresent();
    boolean wanted = parse(key, ValueType.BOOLEAN).orElse(hasCertificate);
    if (wanted && !hasCertificate) {
      throw refuse(key, "TLS needs tls.cert and tls.key");
    }
    return wanted;
  }

  private void refuseIncompleteTls() {
    usesTls(Settings.HTTP_TLS.key());
    requireWith(Settings.TLS_CERT, Settings.TLS_KEY);
    requireWith(Settings.TLS_KEY, Settings.TLS_CERT);
    requireWith(Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_KEY);
    requireWith(Settings.CLUSTER_TLS_KEY, Settings.CLUSTER_TLS_CERT);
    requireWith(Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_CA);
    if (get(Settings.TLS_CERT).isEmpty()) {
      requireWith(Settings.CLUSTER_TLS_CA, Settings.CLUSTER_TLS_CERT);
    }
  }

  private void requireWith(Setting<?> setting, Setting<?> needed) {
    if (values.containsKey(setting) && !values.containsKey(needed)) {
      throw refuse(setting.key(), "it needs " + needed.key() + " too");
    }
  }

  private void refuseImpossibleMembers() {
    String key = Settings.CLUSTER_MEMBERS.key();
    Map<Integer, HostPort> listed = new HashMap<>();
    for (ClusterMember member : get(Settings.CLUSTER_MEMBERS)) {
      HostPort address = member.address();
      if (listed.containsKey(member.node())) {
        throw refuse(key, "node " + member.node() + " is listed twice");
      }
      if (address.isWildcard()) {
        throw refuse(key, "other nodes cannot connect to " + address);
      }
      if (address.port() > HostPort.MAX_PORT - CLUSTER_PORTS + 1
          || listed.values().stream().anyMatch(other -> overlap(address, other))) {
        throw refuse(key, "node " + member.node() + " needs five ports of its own from " + address);
      }
      listed.put(member.node(), address);
    }
    int node = get(Settings.NODE);
    HostPort own = listed.get(node);
    if (own == null && !listed.isEmpty()) {
      throw refuse(key, "it must list this node, and node is set to " + node);
    }
    int port = get(Settings.CLUSTER_PORT);
    if (own != null && own.port() != port) {
      throw refuse(key, "it has this node at %s, and cluster.port is %d".formatted(own, port));
    }
  }

  private static boolean overlap(HostPort a, HostPort b) {
    return a.host().equalsIgnoreCase(b.host()) && Math.abs(a.port() - b.port()) < CLUSTER_PORTS;
  }

  /** Vert.x would let two servers share one port in silence, and deal connections out to both. */
  private void refuseSharedPorts() {
    Map<String, HostPort> taken = new LinkedHashMap<>();
    taken.put(Settings.HTTP_PORT.key(), new HostPort(httpHost(), get(Settings.HTTP_PORT)));
    for (ListenerConfig listener : tcpListeners) {
      String key = listener.key("port");
      HostPort address = new HostPort(listener.host(), listener.port());
      taken.forEach(
          (otherKey, other) -> {
            if (collide(address, other)) {
              throw given.containsKey(key)
                  ? refuse(key, otherKey + " already uses that port")
                  : refuse(otherKey, key + " already uses that port");
            }
          });
      taken.put(key, address);
    }
    if (!get(Settings.CLUSTER_MEMBERS).isEmpty()) {
      taken.forEach(this::refuseAmongClusterPorts);
    }
  }

  private void refuseAmongClusterPorts(String key, HostPort address) {
    int first = get(Settings.CLUSTER_PORT);
    for (int port = first; port < first + CLUSTER_PORTS; port++) {
      if (collide(address, new HostPort(clusterHost(), port))) {
        throw refuse(
            Settings.CLUSTER_MEMBERS.key(),
            "this node needs five ports from %d, and %s uses %d".formatted(first, key, port));
      }
    }
  }

  private static boolean collide(HostPort a, HostPort b) {
    return a.port() != 0
        && a.port() == b.port()
        && (a.host().equalsIgnoreCase(b.host()) || a.isWildcard() || b.isWildcard());
  }

  private void refuseImpossiblePartitionDefault() {
    int limit = get(Settings.TOPICS_MAX_PARTITIONS);
    if (get(Settings.TOPICS_PARTITIONS) > limit) {
      throw refuse(
          Settings.TOPICS_PARTITIONS.key(),
          "expected at most " + Settings.TOPICS_MAX_PARTITIONS + ", which is " + limit);
    }
  }

  /** For a key that must have been given, since its default is never wrong. */
  private StartupException refuse(String key, String reason) {
    return Objects.requireNonNull(given.get(key)).refuse(reason);
  }

  /** How many nodes {@code cluster.members} lists, or 1. */
  public int nodeCount() {
    return Math.max(1, get(Settings.CLUSTER_MEMBERS).size());
  }
}
