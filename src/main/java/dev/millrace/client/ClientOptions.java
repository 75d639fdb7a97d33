package dev.millrace.client;

import dev.millrace.client.internal.common.BrokerAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where the brokers are and how to talk to them. A client copies its options when it is made. */
public final class ClientOptions {
  public static final String DEFAULT_SERVERS = "127.0.0.1:9092";

  private String servers = DEFAULT_SERVERS;
  private String name = "millrace";
  private boolean tls;
  private @Nullable Path trustedCertificates;
  private @Nullable String user;
  private @Nullable String password;
  private @Nullable Supplier<String> token;
  private @Nullable Path certificate;
  private @Nullable Path key;
  private Mechanism mechanism = Mechanism.SCRAM_SHA_256;
  private Duration timeout = Duration.ofSeconds(30);
  private final Map<String, String> properties = new HashMap<>();

  public ClientOptions() {}

  public ClientOptions(ClientOptions other) {
    servers = other.servers;
    name = other.name;
    tls = other.tls;
    trustedCertificates = other.trustedCertificates;
    user = other.user;
    password = other.password;
    token = other.token;
    certificate = other.certificate;
    key = other.key;
    mechanism = other.mechanism;
    timeout = other.timeout;
    properties.putAll(other.properties);
  }

  public String getServers() {
    return servers;
  }

  /**
   * Some brokers' TCP ports, as {@code HOST:PORT} with commas between. The port defaults to 9092.
   * The client learns of the other brokers from these.
   */
  public ClientOptions setServers(String servers) {
    this.servers = BrokerAddress.join(BrokerAddress.parseAll(servers));
    return this;
  }

  public String getName() {
    return name;
  }

  /** What this client is called in the broker's log and among a group's members. */
  public ClientOptions setName(String name) {
    this.name = Objects.requireNonNull(name, "name");
    return this;
  }

  public boolean isTls() {
    return tls;
  }

  /** Uses TLS, and checks each broker's certificate and host name. */
  public ClientOptions setTls(boolean tls) {
    this.tls = tls;
    return this;
  }

  public @Nullable Path getTrustedCertificates() {
    return trustedCertificates;
  }

  /** Turns TLS on, and trusts the certificates in this PEM file in place of the JVM's. */
  public ClientOptions setTrustedCertificates(Path pemFile) {
    trustedCertificates = Objects.requireNonNull(pemFile, "pemFile");
    return setTls(true);
  }

  public @Nullable String getUser() {
    return user;
  }

  public @Nullable String getPassword() {
    return password;
  }

  /** Logs in with a password, in place of a token. */
  public ClientOptions setCredentials(String user, String password) {
    if (user.isEmpty() || password.isEmpty()) {
      throw new IllegalArgumentException("Neither the user nor the password may be empty");
    }
    this.user = user;
    this.password = password;
    token = null;
    return this;
  }

  public @Nullable Supplier<String> getToken() {
    return token;
  }

  /**
   * Logs in with a JSON Web Token, in place of a password. {@code token} is asked at each login,
   * and again before a connection's token runs out. It runs on the client's network threads, so it
   * should keep a token for as long as that is good.
   */
  public ClientOptions setToken(Supplier<String> token) {
    this.token = Objects.requireNonNull(token, "token");
    user = null;
    password = null;
    return this;
  }

  public @Nullable Path getCertificate() {
    return certificate;
  }

  public @Nullable Path getKey() {
    return key;
  }

  /**
   * Turns TLS on, and shows this certificate, which logs the client in unless it has a password or
   * a token. Both files are PEM, and may be the same. The key must not be encrypted.
   */
  public ClientOptions setCertificate(Path certificate, Path key) {
    this.certificate = Objects.requireNonNull(certificate, "certificate");
    this.key = Objects.requireNonNull(key, "key");
    return setTls(true);
  }

  public Mechanism getMechanism() {
    return mechanism;
  }

  /** By default SCRAM-SHA-256. */
  public ClientOptions setMechanism(Mechanism mechanism) {
    this.mechanism = Objects.requireNonNull(mechanism, "mechanism");
    return this;
  }

  public Duration getTimeout() {
    return timeout;
  }

  /** How long a call is retried before it fails as unavailable. By default 30 s. */
  public ClientOptions setTimeout(Duration timeout) {
    if (timeout.compareTo(Duration.ofMillis(100)) < 0 || timeout.toDays() >= 24) {
      throw new IllegalArgumentException("The timeout must be from 100 ms to 24 days: " + timeout);
    }
    this.timeout = timeout;
    return this;
  }

  public Map<String, String> getProperties() {
    return Map.copyOf(properties);
  }

  /**
   * Sets a property of the Kafka clients underneath, such as {@code compression.type} or {@code
   * ssl.keystore.location}. It overrides the other options, but not what this API's guarantees rest
   * on: acknowledgements, idempotence, isolation, commits and the group protocol.
   */
  public ClientOptions setProperty(String name, String value) {
    properties.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(value, "value"));
    return this;
  }
}
