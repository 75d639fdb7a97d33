package dev.millrace.cli.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "revoke",
    description = "Refuse a token from now on, and end whatever is open under it.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace token revoke - --user admin < leaked.jwt",
      "  millrace token revoke --jti 4f1c09 --expires 24h --user admin"
    })
final class RevokeToken extends AdminCommand {
  private static final short REVOKE_TOKEN_API = 19_030;

  @Parameters(arity = "0..1", paramLabel = "TOKEN", description = "The token, or - to read it.")
  private @Nullable String token;

  @Option(names = "--jti", paramLabel = "ID", description = "The token's jti claim, in its place.")
  private @Nullable String jti;

  @Option(
      names = "--expires",
      paramLabel = "TIME",
      description = "With --jti: how long that token can still last at most.")
  private @Nullable String expires;

  private final JsonObject request = new JsonObject();

  @Override
  protected void validate() {
    if (token != null && jti == null && expires == null) {
      request.put("token", token.equals("-") ? readToken() : token);
    } else if (token == null && jti != null && expires != null) {
      Instant end = Instant.now().plusSeconds(TokenCommand.lifetimeSeconds(expires));
      request.put("jti", jti).put("expires", end.toEpochMilli());
    } else {
      throw CommandException.usage("Give a token, or else --jti and --expires");
    }
  }

  @Override
  protected void run(Admin admin) {
    long expiresMs =
        new Connector(clientOptions()).callOnce(REVOKE_TOKEN_API, request).getLong("expires");
    if (output.isJson()) {
      output.json(Map.of("expires", expiresMs));
    } else {
      output
          .terminal()
          .note("Revoked the token, which was good until " + Instant.ofEpochMilli(expiresMs) + ".");
    }
  }

  private String readToken() {
    try {
      // The broker says what is wrong with one that is longer than the limit.
      return new String(
          output.terminal().in().readNBytes(2 * TokenAuthenticator.MAX_LENGTH), UTF_8);
    } catch (IOException e) {
      throw new CommandException("Cannot read the token: " + e.getMessage(), e);
    }
  }
}
