package dev.millrace.config;

import static dev.millrace.config.SettingType.BOOLEAN;
import static dev.millrace.config.SettingType.integer;
import static dev.millrace.config.SettingType.oneOf;
import static dev.millrace.config.SettingType.wholeNumber;

import io.netty.handler.ipfilter.IpSubnetFilterRule;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Every setting of a node. To add one, declare it here and describe it in {@code
 * conf/millrace.yaml} and {@code docs/configuration.md}.
 */
public final class Settings {
  private static final List<Setting<?>> ALL = new ArrayList<>();

  public static final Setting<Integer> NODE = declare("node", integer(0, Integer.MAX_VALUE), 1);

  public static final Setting<Path> DATA_DIR =
      declare("data-dir", SettingType.PATH, Path.of("data"));

  public static final Setting<String> HOST = declare("host", SettingType.HOST, "127.0.0.1");

  public static final Setting<Optional<String>> RACK = declareUnset("rack", SettingType.LABEL);

  public static final Setting<Integer> EVENT_LOOPS =
      declare(
          "event-loops", integer(1, 256), Math.min(8, Runtime.getRuntime().availableProcessors()));

  public static final Setting<String> LOG_LEVEL =
      declare("log.level", oneOf("error", "warn", "info", "debug", "trace"), "info");

  public static final Setting<Optional<String>> TCP_HOST =
      declareUnset("tcp.host", SettingType.HOST);

  public static final Setting<Integer> TCP_PORT = declare("tcp.port", SettingType.PORT, 9092);

  public static final Setting<Optional<HostPort>> TCP_ADVERTISED =
      declareUnset("tcp.advertised", SettingType.ADVERTISED);

  public static final Setting<Integer> TCP_MAX_REQUEST_BYTES =
      declare("tcp.max-request-bytes", integer(1024, 1 << 30), 104_857_600);

  public static final Setting<Long> TCP_IDLE_TIMEOUT_MS =
      declare("tcp.idle-timeout-ms", wholeNumber(1, Long.MAX_VALUE), 600_000L);

  public static final Setting<Optional<Boolean>> TCP_TLS = declareUnset("tcp.tls", BOOLEAN);

  public static final Setting<Optional<Boolean>> HTTP_TLS = declareUnset("http.tls", BOOLEAN);

  public static final Setting<Optional<Integer>> CONNECTIONS_MAX =
      declareUnset("connections.max", integer(1, Integer.MAX_VALUE));

  public static final Setting<Optional<Integer>> CONNECTIONS_MAX_PER_ADDRESS =
      declareUnset("connections.max-per-address", integer(1, Integer.MAX_VALUE));

  public static final Setting<Long> QUOTAS_WRITE =
      declare("quotas.write-bytes-per-second", wholeNumber(0, Long.MAX_VALUE), 0L);

  public static final Setting<Long> QUOTAS_READ =
      declare("quotas.read-bytes-per-second", wholeNumber(0, Long.MAX_VALUE), 0L);

  public static final Setting<Map<String, Long>> QUOTAS_WRITE_BY_USER =
      declare("quotas.write-by-user", SettingType.RATES, Map.of());

  public static final Setting<Map<String, Long>> QUOTAS_READ_BY_USER =
      declare("quotas.read-by-user", SettingType.RATES, Map.of());

  public static final Setting<Optional<Path>> TLS_CERT = declareUnset("tls.cert", SettingType.PATH);

  public static final Setting<Optional<Path>> TLS_KEY = declareUnset("tls.key", SettingType.PATH);

  public static final Setting<Optional<Path>> TLS_CLIENT_CA =
      declareUnset("tls.client-ca", SettingType.PATH);

  public static final Setting<Optional<String>> HTTP_HOST =
      declareUnset("http.host", SettingType.HOST);

  public static final Setting<Integer> HTTP_PORT = declare("http.port", SettingType.PORT, 8080);

  public static final Setting<Integer> HTTP_MAX_REQUEST_BYTES =
      declare("http.max-request-bytes", integer(1024, 1 << 28), 4_194_304);

  /** As browsers send them: in lower case, with no default port and no final slash. */
  public static final Setting<List<String>> HTTP_ALLOWED_ORIGINS =
      declare("http.allowed-origins", SettingType.ORIGINS, List.of());

  /** In lower case, with no port, and with no brackets around an IPv6 address. */
  public static final Setting<List<String>> HTTP_ALLOWED_HOSTS =
      declare("http.allowed-hosts", SettingType.HOST_NAMES, List.of());

  public static final Setting<List<IpSubnetFilterRule>> HTTP_TRUSTED_PROXIES =
      declare("http.trusted-proxies", SettingType.NETWORKS, List.of());

  public static final Setting<Boolean> TOPICS_AUTO_CREATE =
      declare("topics.auto-create", BOOLEAN, true);

  public static final Setting<Integer> TOPICS_PARTITIONS =
      declare("topics.partitions", integer(1, Integer.MAX_VALUE), 1);

  public static final Setting<Integer> TOPICS_MAX =
      declare("topics.max", integer(1, Integer.MAX_VALUE), 50_000);

  public static final Setting<Integer> TOPICS_MAX_PARTITIONS =
      declare("topics.max-partitions", integer(1, Integer.MAX_VALUE), 100_000);

  public static final Setting<Long> PRODUCERS_EXPIRY_MS =
      declare("producers.expiry-ms", wholeNumber(1, Long.MAX_VALUE), 86_400_000L);

  public static final Setting<Integer> STORAGE_MAX_OPEN_FILES =
      declare("storage.max-open-files", integer(1, Integer.MAX_VALUE), 2048);

  public static final Setting<Optional<Long>> VIEWS_MAX_BYTES =
      declareUnset("views.max-bytes", wholeNumber(1, Long.MAX_VALUE));

  public static final Setting<Long> VIEWS_UNUSED_MS =
      declare("views.unused-ms", wholeNumber(1, Long.MAX_VALUE), 604_800_000L);

  public static final Setting<Optional<Long>> VIEWS_HISTORY_BYTES =
      declareUnset("views.history-bytes", wholeNumber(1, Long.MAX_VALUE));

  public static final Setting<Long> VIEWS_HISTORY_MS =
      declare("views.history-ms", wholeNumber(1, Long.MAX_VALUE), 300_000L);

  public static final Setting<Boolean> GROUPS_FAST_TAKEOVER =
      declare("groups.fast-takeover", BOOLEAN, true);

  public static final Setting<Long> GROUPS_OFFSETS_RETENTION_MS =
      declare("groups.offsets-retention-ms", wholeNumber(1, Long.MAX_VALUE), 604_800_000L);

  public static final Setting<Integer> GROUPS_INITIAL_REBALANCE_DELAY_MS =
      declare("groups.initial-rebalance-delay-ms", integer(0, Integer.MAX_VALUE), 200);

  public static final Setting<Integer> GROUPS_SESSION_TIMEOUT_MS =
      declare("groups.session-timeout-ms", integer(100, Integer.MAX_VALUE), 45_000);

  public static final Setting<Integer> GROUPS_MIN_SESSION_TIMEOUT_MS =
      declare("groups.min-session-timeout-ms", integer(1, Integer.MAX_VALUE), 6_000);

  public static final Setting<Integer> GROUPS_MAX_SESSION_TIMEOUT_MS =
      declare("groups.max-session-timeout-ms", integer(1, Integer.MAX_VALUE), 1_800_000);

  public static final Setting<Integer> GROUPS_MAX_MEMBERS =
      declare("groups.max-members", integer(1, Integer.MAX_VALUE), 10_000);

  public static final Setting<Optional<Long>> GROUPS_MAX_BYTES =
      declareUnset("groups.max-bytes", wholeNumber(1, Long.MAX_VALUE));

  public static final Setting<Integer> TRANSACTIONS_MAX_TIMEOUT_MS =
      declare("transactions.max-timeout-ms", integer(1, Integer.MAX_VALUE), 900_000);

  public static final Setting<Long> TRANSACTIONS_ID_EXPIRY_MS =
      declare("transactions.id-expiry-ms", wholeNumber(1, Long.MAX_VALUE), 604_800_000L);

  public static final Setting<Optional<Long>> TRANSACTIONS_MAX_BYTES =
      declareUnset("transactions.max-bytes", wholeNumber(1, Long.MAX_VALUE));

  static final Setting<Optional<URI>> SCHEMAS_URL =
      declareUnset("schemas.url", SettingType.HTTP_URL);
  static final Setting<Optional<String>> SCHEMAS_USER =
      declareUnset("schemas.user", SettingType.LABEL);
  static final Setting<Optional<Secret>> SCHEMAS_PASSWORD =
      declareUnset("schemas.password", SettingType.secret(1));
  static final Setting<Optional<Path>> SCHEMAS_PASSWORD_FILE =
      declareUnset("schemas.password-file", SettingType.PATH);
  public static final Setting<Optional<Long>> SCHEMAS_MAX_BYTES =
      declareUnset("schemas.max-bytes", wholeNumber(1, Long.MAX_VALUE));

  public static final Setting<Boolean> AUTH_REQUIRED = declare("auth.required", BOOLEAN, false);
  public static final Setting<List<String>> AUTH_SUPER_USERS =
      declare("auth.super-users", SettingType.USERS, List.of());
  public static final Setting<Integer> AUTH_MAX_FAILED_LOGINS =
      declare("auth.max-failed-logins", integer(1, 6000), 20);
  public static final Setting<Integer> AUTH_TIMEOUT_MS =
      declare("auth.timeout-ms", integer(100, Integer.MAX_VALUE), 10_000);
  public static final Setting<Long> AUTH_REAUTHENTICATE_MS =
      declare("auth.reauthenticate-ms", wholeNumber(0, 31_536_000_000L), 0L);
  public static final Setting<Long> AUTH_SESSION_MS =
      declare("auth.session-ms", wholeNumber(1000, 31_536_000_000L), 43_200_000L);
  static final Setting<Optional<Secret>> AUTH_ADMIN_PASSWORD =
      declareUnset("auth.admin-password", SettingType.secret(8));
  static final Setting<Optional<Path>> AUTH_ADMIN_PASSWORD_FILE =
      declareUnset("auth.admin-password-file", SettingType.PATH);
  static final Setting<Optional<Secret>> AUTH_JWT_SECRET =
      declareUnset("auth.jwt.secret", SettingType.secret(32));
  static final Setting<Optional<Path>> AUTH_JWT_SECRET_FILE =
      declareUnset("auth.jwt.secret-file", SettingType.PATH);
  public static final Setting<Optional<Path>> AUTH_JWT_KEYS =
      declareUnset("auth.jwt.keys", SettingType.PATH);
  public static final Setting<Optional<URI>> AUTH_JWT_KEYS_URL =
      declareUnset("auth.jwt.keys-url", SettingType.SAFE_URL);
  public static final Setting<Optional<String>> AUTH_JWT_ISSUER =
      declareUnset("auth.jwt.issuer", SettingType.LABEL);
  public static final Setting<Optional<String>> AUTH_JWT_AUDIENCE =
      declareUnset("auth.jwt.audience", SettingType.LABEL);
  public static final Setting<Boolean> AUTH_JWT_SUBJECTS_ARE_USERS =
      declare("auth.jwt.subjects-are-users", BOOLEAN, false);
  public static final Setting<List<String>> AUTH_JWT_GROUPS_CLAIM =
      declare("auth.jwt.groups-claim", SettingType.CLAIMS, List.of("groups"));

  public static final Setting<CertificateNameRules> AUTH_CERT_NAME_RULES =
      declare("auth.cert.name-rules", SettingType.NAME_RULES, CertificateNameRules.DEFAULT);

  public static final Setting<Boolean> AUTH_CERT_NAMES_ARE_USERS =
      declare("auth.cert.names-are-users", BOOLEAN, false);

  public static final Setting<Optional<URI>> AUTH_OIDC_ISSUER =
      declareUnset("auth.oidc.issuer", SettingType.SAFE_URL);
  public static final Setting<Optional<String>> AUTH_OIDC_CLIENT_ID =
      declareUnset("auth.oidc.client-id", SettingType.LABEL);
  static final Setting<Optional<Secret>> AUTH_OIDC_CLIENT_SECRET =
      declareUnset("auth.oidc.client-secret", SettingType.secret(1));
  static final Setting<Optional<Path>> AUTH_OIDC_CLIENT_SECRET_FILE =
      declareUnset("auth.oidc.client-secret-file", SettingType.PATH);
  public static final Setting<List<String>> AUTH_OIDC_SCOPES =
      declare("auth.oidc.scopes", SettingType.SCOPES, List.of());
  public static final Setting<Integer> AUTH_OIDC_TIMEOUT_MS =
      declare("auth.oidc.timeout-ms", integer(100, 15_000), 10_000);
  public static final Setting<Boolean> AUTH_ALLOW_ANONYMOUS_NETWORK =
      declare("auth.allow-anonymous-network", BOOLEAN, false);

  public static final Setting<Boolean> AUDIT_ENABLED = declare("audit.enabled", BOOLEAN, true);
  public static final Setting<Long> AUDIT_RETENTION_MS =
      declare("audit.retention-ms", wholeNumber(1, Long.MAX_VALUE), 7_776_000_000L);
  public static final Setting<Optional<Long>> AUDIT_RETENTION_BYTES =
      declareUnset("audit.retention-bytes", wholeNumber(1, Long.MAX_VALUE));
  public static final Setting<Long> AUDIT_SUMMARY_MS =
      declare("audit.summary-ms", wholeNumber(0, 86_400_000), 60_000L);

  public static final Setting<List<ClusterMember>> CLUSTER_MEMBERS =
      declare("cluster.members", SettingType.MEMBERS, List.of());

  public static final Setting<Optional<String>> CLUSTER_HOST =
      declareUnset("cluster.host", SettingType.HOST);

  /** The first of five ports in a row, all of which must exist. */
  public static final Setting<Integer> CLUSTER_PORT =
      declare("cluster.port", integer(0, HostPort.MAX_PORT - 4), 9700);

  public static final Setting<Long> CLUSTER_MOVE_BYTES_PER_SECOND =
      declare("cluster.move-bytes-per-second", wholeNumber(0, Long.MAX_VALUE), 16_777_216L);

  static final Setting<Optional<Secret>> CLUSTER_SECRET =
      declareUnset("cluster.secret", SettingType.secret(32));

  static final Setting<Optional<Path>> CLUSTER_SECRET_FILE =
      declareUnset("cluster.secret-file", SettingType.PATH);

  public static final Setting<Optional<Path>> CLUSTER_TLS_CA =
      declareUnset("cluster.tls.ca", SettingType.PATH);

  public static final Setting<Optional<Path>> CLUSTER_TLS_CERT =
      declareUnset("cluster.tls.cert", SettingType.PATH);

  public static final Setting<Optional<Path>> CLUSTER_TLS_KEY =
      declareUnset("cluster.tls.key", SettingType.PATH);
  public static final Setting<Optional<Path>> JDBC_DRIVERS_DIR =
      declareUnset("jdbc.drivers-dir", SettingType.PATH);

  public static final Setting<List<Path>> API_PIPES_FOLDERS =
      declare("api-pipes.folders", SettingType.PATHS, List.of());

  /** In lower case, each with or without a port. */
  public static final Setting<List<String>> API_PIPES_HOSTS =
      declare("api-pipes.hosts", SettingType.SERVERS, List.of());

  public static final Setting<List<String>> API_PIPES_SECRET_VARIABLES =
      declare("api-pipes.secret-variables", SettingType.VARIABLE_NAMES, List.of());
  public static final Setting<List<Path>> API_PIPES_SECRET_FILES =
      declare("api-pipes.secret-files", SettingType.PATHS, List.of());

  private Settings() {}

  /** Whether a URL that does not come from the config meets the rule for those that do. */
  public static boolean isSafeUrl(String url) {
    return SettingType.parseSafeUrl(url).isPresent();
  }

  static List<Setting<?>> all() {
    return List.copyOf(ALL);
  }

  private static <T> Setting<T> declare(String key, SettingType<T> type, T defaultValue) {
    Setting<T> setting = new Setting<>(key, type, defaultValue);
    ALL.add(setting);
    return setting;
  }

  private static <T> Setting<Optional<T>> declareUnset(String key, SettingType<T> type) {
    return declare(key, type.optional(), Optional.empty());
  }
}
