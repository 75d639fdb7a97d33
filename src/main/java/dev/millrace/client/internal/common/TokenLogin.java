package dev.millrace.client.internal.common;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.jspecify.annotations.Nullable;

/**
 * Gives Kafka's OAUTHBEARER client the application's token at each login. Kafka's own way keeps one
 * token for all clients with equal settings, and renews it on a thread and a schedule of its own.
 */
public final class TokenLogin implements AuthenticateCallbackHandler {
  private static final String SOURCE = "millrace.token";

  private record Source(Supplier<String> tokens) {}

  /** Only the value is sent. The broker reads the rest from it. */
  private record Token(String value) implements OAuthBearerToken {
    @Override
    public Set<String> scope() {
      return Set.of();
    }

    @Override
    public long lifetimeMs() {
      return Long.MAX_VALUE;
    }

    @Override
    public String principalName() {
      return "the token's subject";
    }

    @Override
    public @Nullable Long startTimeMs() {
      return null;
    }

    @Override
    public String toString() {
      return "a token";
    }
  }

  /** Lets the login that Kafka shares among clients succeed without a token. */
  public static final class WithoutToken implements AuthenticateCallbackHandler {
    @Override
    public void configure(
        Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> entries) {}

    @Override
    public void handle(Callback[] callbacks) {}

    @Override
    public void close() {}
  }

  private Supplier<String> tokens = () -> "";

  static Map<String, Object> settings(Supplier<String> tokens) {
    return Map.of(
        "sasl.mechanism",
        OAuthBearerLoginModule.OAUTHBEARER_MECHANISM,
        "sasl.jaas.config",
        OAuthBearerLoginModule.class.getName() + " required;",
        "sasl.login.callback.handler.class",
        WithoutToken.class,
        "sasl.client.callback.handler.class",
        TokenLogin.class,
        SOURCE,
        new Source(tokens));
  }

  @Override
  public void configure(
      Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> entries) {
    if (settings.get(SOURCE) instanceof Source source) {
      tokens = source.tokens();
    }
  }

  @Override
  public void handle(Callback[] callbacks) throws IOException, UnsupportedCallbackException {
    for (Callback callback : callbacks) {
      if (!(callback instanceof OAuthBearerTokenCallback request)) {
        throw new UnsupportedCallbackException(callback);
      }
      request.token(next());
    }
  }

  @Override
  public void close() {}

  private Token next() throws IOException {
    String token;
    try {
      token = tokens.get().strip();
    } catch (RuntimeException e) {
      throw new IOException("There is no token: " + e.getMessage(), e);
    }
    if (token.isEmpty()) {
      throw new IOException("The token is empty");
    }
    return new Token(token);
  }
}
