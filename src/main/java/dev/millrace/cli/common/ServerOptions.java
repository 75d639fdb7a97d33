package dev.millrace.cli.common;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Mechanism;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.BrokerProbe;
import dev.millrace.client.internal.common.KafkaClientConfigs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * The options of every command that talks to a broker. The first use checks that a broker is
 * reachable and accepts the credentials, and otherwise throws a {@link CommandException} with the
 * reason.
 */
public final class ServerOptions {
  private static final int PROBE_MS = 3000;
  private static final int LAST_IN_HELP = 100;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  @Option(
      names = "--server",
      order = LAST_IN_HELP,
      paramLabel = "HOST:PORT",
      description =
          "Brokers' TCP ports, with commas between. Default: MILLRACE_SERVER, or 127.0.0.1:9092.")
  private @Nullable String servers;

  @Option(names = "--tls", order = LAST_IN_HELP + 1, description = "Use TLS.")
  private boolean tls;

  @Option(
      names = "--tls-ca",
      order = LAST_IN_HELP + 2,
      paramLabel = "FILE",
      description = "Use TLS, and trust the certificates in this PEM file.")
  private @Nullable Path trustedCertificates;

  @Option(
      names = "--user",
      order = LAST_IN_HELP + 3,
      paramLabel = "NAME",
      description = "Sign in. The password comes from MILLRACE_PASSWORD, a file or a prompt.")
  private @Nullable String user;

  @Option(
      names = "--password-file",
      order = LAST_IN_HELP + 4,
      paramLabel = "FILE",
      description = "A file whose first line is the password.")
  private @Nullable Path passwordFile;

  @Option(
      names = "--mechanism",
      order = LAST_IN_HELP + 5,
      paramLabel = "NAME",
      description = "SCRAM-SHA-256 (the default), SCRAM-SHA-512 or PLAIN.")
  private Mechanism mechanism = Mechanism.SCRAM_SHA_256;

  @Option(
      names = "--token-file",
      order = LAST_IN_HELP + 6,
      paramLabel = "FILE",
      description = "Sign in with the token in this file. Default without --user: MILLRACE_TOKEN.")
  private @Nullable Path tokenFile;

  @Option(
      names = "--tls-cert",
      order = LAST_IN_HELP + 7,
      paramLabel = "FILE",
      description = "Use TLS, and sign in with the certificate in this PEM file.")
  private @Nullable Path certificate;

  @Option(
      names = "--tls-key",
      order = LAST_IN_HELP + 8,
      paramLabel = "FILE",
      description = "The certificate's key, if its own file does not hold it.")
  private @Nullable Path key;

  private @Nullable ClientOptions checked;

  /** Properties for a producer, a consumer or an admin client. The caller may add to the map. */
  public Map<String, Object> properties() {
    return KafkaClientConfigs.common(options());
  }

  /** A new admin client, which the caller must close. */
  public Admin admin() {
    return Admin.create(KafkaClientConfigs.admin(options()));
  }

  /** The options for the calls that are not Kafka's. */
  public ClientOptions options() {
    if (checked == null) {
      ClientOptions options = fromArguments(Terminal.of(Objects.requireNonNull(command)));
      try {
        BrokerProbe.check(options, PROBE_MS);
      } catch (MillraceException e) {
        throw new CommandException(e.getMessage() + hint(e, options), e);
      }
      if (BrokerProbe.usesSasl(options)) {
        signIn(options);
      }
      checked = options;
    }
    return checked;
  }

  private ClientOptions fromArguments(Terminal terminal) {
    var options = new ClientOptions().setName("millrace-cli").setTimeout(Duration.ofSeconds(15));
    String list = servers != null ? servers : terminal.variable("MILLRACE_SERVER");
    // Kubernetes injects variables with tcp:// values for services, so such a value is ignored.
    if (list != null && (servers != null || !list.startsWith("tcp://"))) {
      try {
        options.setServers(list);
      } catch (IllegalArgumentException e) {
        throw CommandException.usage(
            (servers != null ? "--server: " : "MILLRACE_SERVER: ") + e.getMessage());
      }
    }
    options.setTls(tls).setMechanism(mechanism);
    if (trustedCertificates != null) {
      options.setTrustedCertificates(trustedCertificates);
    }
    if (certificate != null) {
      options.setCertificate(certificate, Objects.requireNonNullElse(key, certificate));
    } else if (key != null) {
      throw CommandException.usage("Give the key's certificate with --tls-cert");
    }
    if (user != null && tokenFile != null) {
      throw CommandException.usage("Give only one of --user and --token-file");
    }
    String token = terminal.variable("MILLRACE_TOKEN");
    if (user != null && !user.isEmpty()) {
      options.setCredentials(user, password(terminal));
    } else if (user != null || passwordFile != null) {
      throw CommandException.usage("Give a user's name with --user");
    } else if (tokenFile != null) {
      Path file = tokenFile;
      var unused = PasswordFile.read(file);
      // Read at each login, so that whatever renews the file keeps a long command going.
      options.setToken(() -> PasswordFile.read(file));
    } else if (token != null && certificate == null) {
      options.setToken(() -> token);
    }
    return options;
  }

  private String password(Terminal terminal) {
    String password =
        passwordFile != null
            ? PasswordFile.read(passwordFile)
            : terminal.variable("MILLRACE_PASSWORD");
    if (password == null) {
      password = terminal.readPassword("Password for " + user + ": ");
    }
    if (password == null || password.isEmpty()) {
      throw CommandException.usage(
          "--user needs a password: set MILLRACE_PASSWORD or --password-file");
    }
    return password;
  }

  private static void signIn(ClientOptions options) {
    Admin admin = Admin.create(KafkaClientConfigs.admin(options));
    try {
      BrokerProbe.signIn(admin, options);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private String hint(MillraceException failure, ClientOptions options) {
    return switch (failure.code()) {
      case UNAUTHORIZED -> "; add --user";
      case TLS -> options.isTls() ? "; check --tls and --tls-ca" : "; add --tls or --tls-ca";
      case UNAVAILABLE ->
          servers == null && options.getServers().equals(ClientOptions.DEFAULT_SERVERS)
              ? "; start one with 'millrace serve', or name one with --server"
              : "";
      default -> "";
    };
  }
}
