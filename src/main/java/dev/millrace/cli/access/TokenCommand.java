package dev.millrace.cli.access;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.TimeParser;
import dev.millrace.config.Config;
import dev.millrace.config.ConfigLoader;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.filter.Filter;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.security.ClaimsValidator;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
    description = "Print a token, signed with auth.jwt.secret. That needs no broker.",
    subcommands = RevokeToken.class,
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace token prometheus --expires 365d --config millrace.yaml",
      "  millrace token ann --filter 'orders=key == \"ann\"' --secret-file jwt.txt"
    })
public final class TokenCommand implements Callable<Integer> {
  private static final List<String> VARIABLES =
      List.of(
          "MILLRACE_AUTH_JWT_SECRET",
          "MILLRACE_AUTH_JWT_SECRET_FILE",
          "MILLRACE_AUTH_JWT_GROUPS_CLAIM",
          "MILLRACE_AUTH_JWT_ISSUER",
          "MILLRACE_AUTH_JWT_AUDIENCE");

  @Parameters(
      arity = "0..1",
      paramLabel = "USER",
      description = "Whose ACLs count. It need not be a user with a password.")
  private String subject = "";

  @Option(names = "--expires", paramLabel = "TIME", description = "How long it lasts. Default: 1h.")
  private String expires = "1h";

  @Option(
      names = "--filter",
      paramLabel = "TOPIC=CEL",
      description = "Forces a filter onto a topic. The token then reads no topic without one.")
  private List<String> filters = new ArrayList<>();

  @Option(
      names = "--group",
      paramLabel = "NAME",
      description = "A group that a token with filters may join.")
  private List<String> groups = new ArrayList<>();

  @Option(
      names = "--member-of",
      paramLabel = "NAME",
      description = "A group or role of the user's, for ACLs that name Group:NAME.")
  private List<String> memberOf = new ArrayList<>();

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The broker's config file, for the secret, the issuer and the audience.")
  private @Nullable Path configFile;

  @Option(
      names = "--secret-file",
      paramLabel = "FILE",
      description = "A file that holds the secret. Default: MILLRACE_AUTH_JWT_SECRET.")
  private @Nullable Path secretFile;

  @Mixin private OutputOptions output = new OutputOptions();

  @Override
  public Integer call() {
    if (subject.isEmpty()) {
      throw CommandException.usage("A token needs a user's name");
    }
    Config config = config();
    Secret secret =
        secretFile != null
            ? Config.of(Map.of("auth.jwt.secret-file", secretFile.toString()))
                .tokenSecret()
                .orElseThrow()
            : config
                .tokenSecret()
                .orElseThrow(
                    () ->
                        CommandException.usage(
                            "Give the secret by --config, --secret-file or MILLRACE_AUTH_JWT_SECRET"));
    long now = Instant.now().getEpochSecond();
    long end = now + lifetimeSeconds(expires);
    JsonObject claims = new JsonObject().put("sub", subject).put("iat", now).put("exp", end);
    config.get(Settings.AUTH_JWT_ISSUER).ifPresent(issuer -> claims.put("iss", issuer));
    config.get(Settings.AUTH_JWT_AUDIENCE).ifPresent(audience -> claims.put("aud", audience));
    // Tokens that are made in the same second must differ, or revoking one would revoke both.
    claims.put("jti", UUID.randomUUID().toString());
    if (!memberOf.isEmpty()) {
      claims.put(
          config.get(Settings.AUTH_JWT_GROUPS_CLAIM).stream()
              .findFirst()
              .orElseThrow(() -> CommandException.usage("--member-of needs auth.jwt.groups-claim")),
          memberOf);
    }
    if (!filters.isEmpty()) {
      claims.put(ClaimsValidator.FILTERS, checkedFilters()).put(ClaimsValidator.GROUPS, groups);
    } else if (!groups.isEmpty()) {
      throw CommandException.usage(
          "--group is for tokens with --filter; others join any group that an ACL allows");
    }
    String token = TokenAuthenticator.sign(secret, claims);
    if (token.length() > TokenAuthenticator.MAX_LENGTH) {
      throw new CommandException(
          "The token would have over "
              + TokenAuthenticator.MAX_LENGTH
              + " characters, which brokers refuse");
    }
    if (output.isJson()) {
      output.json(Map.of("token", token, "expires", end * 1000));
    } else {
      output.terminal().println(token);
    }
    return 0;
  }

  private Config config() {
    Map<String, String> environment =
        new HashMap<>(configFile == null ? Map.of() : System.getenv());
    for (String name : VARIABLES) {
      environment.put(name, requireNonNullElse(output.terminal().variable(name), ""));
    }
    return ConfigLoader.load(configFile, environment, List.of(), warning -> {});
  }

  static long lifetimeSeconds(String expires) {
    try {
      long seconds = TimeParser.duration(expires).toSeconds();
      if (seconds == 0) {
        throw CommandException.usage("--expires needs at least 1s");
      }
      return seconds;
    } catch (TypeConversionException e) {
      throw CommandException.usage("--expires: " + e.getMessage());
    }
  }

  private JsonObject checkedFilters() {
    var byTopic = new JsonObject();
    for (String each : filters) {
      String[] parts = each.split("=", 2);
      if (parts.length < 2 || !parts[0].matches("[\\w.-]+") || byTopic.containsKey(parts[0])) {
        throw CommandException.usage(
            "--filter takes TOPIC=CEL, once for each topic, not '" + each + "'");
      }
      try {
        byTopic.put(parts[0], Filter.compile(parts[1]).source());
      } catch (InvalidExpressionException e) {
        throw CommandException.usage("--filter for " + parts[0] + ": " + e.getMessage());
      }
    }
    return byTopic;
  }
}
