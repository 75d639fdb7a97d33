package dev.millrace.security.oidc;

import dev.millrace.config.Config;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.model.StartupException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How this cluster is registered with its provider.
 *
 * @param issuer without a slash at its end
 * @param clientSecret null for a public client
 */
record OidcSettings(
    String issuer,
    String clientId,
    @Nullable Secret clientSecret,
    List<String> scopes,
    int timeoutMs) {

  /** May read a file. Throws a {@link StartupException} if the settings do not fit together. */
  static Optional<OidcSettings> of(Config config) {
    Optional<String> issuer =
        config.get(Settings.AUTH_OIDC_ISSUER).map(URI::toString).map(OidcSettings::withoutSlash);
    Optional<String> clientId = config.get(Settings.AUTH_OIDC_CLIENT_ID);
    Optional<Secret> secret = config.oidcClientSecret();
    if (issuer.isEmpty() && clientId.isEmpty() && secret.isEmpty()) {
      return Optional.empty();
    }
    if (issuer.isEmpty() || clientId.isEmpty()) {
      throw new StartupException("Set both auth.oidc.issuer and auth.oidc.client-id");
    }
    if (!config.get(Settings.AUTH_REQUIRED)) {
      throw new StartupException(
          "Nobody would be asked to log in: set auth.required to true, or unset auth.oidc");
    }
    boolean takesProviderTokens =
        config.get(Settings.AUTH_JWT_KEYS).isPresent()
            || config.get(Settings.AUTH_JWT_KEYS_URL).isPresent();
    if (takesProviderTokens
        && !config.get(Settings.AUTH_JWT_ISSUER).map(OidcSettings::withoutSlash).equals(issuer)) {
      throw new StartupException(
          "Two providers' subjects would share their names and rights: give auth.oidc.issuer and auth.jwt.issuer the same value");
    }
    List<String> scopes =
        Stream.concat(Stream.of("openid"), config.get(Settings.AUTH_OIDC_SCOPES).stream())
            .distinct()
            .toList();
    return Optional.of(
        new OidcSettings(
            issuer.get(),
            clientId.get(),
            secret.orElse(null),
            scopes,
            config.get(Settings.AUTH_OIDC_TIMEOUT_MS)));
  }

  private static String withoutSlash(String url) {
    return url.replaceFirst("/$", "");
  }
}
