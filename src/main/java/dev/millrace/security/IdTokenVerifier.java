package dev.millrace.security;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Verifies the ID token that ends a login at an OpenID Connect provider. It gives the same user and
 * groups as that provider's access tokens do. Thread-safe.
 */
public final class IdTokenVerifier {
  /** What one login's token must match. */
  public record Expected(String issuer, URI keysUrl, String nonce) {}

  /** A valid token's user. */
  public record Verified(Principal principal, String subject, GroupClaims groupClaims) {
    public boolean lacksGroups() {
      return principal.groups().isEmpty() && !groupClaims.paths().isEmpty();
    }

    public Principal withGroupsFrom(JsonObject userInfo) {
      if (!subject.equals(userInfo.getValue("sub"))) {
        throw invalid("is about another subject (sub) than its UserInfo");
      }
      return withGroups(principal, groupClaims.groupsIn(userInfo));
    }
  }

  private final String clientId;
  private final String namePrefix;
  private final GroupClaims groupClaims;
  private @Nullable URI keysUrl;
  private @Nullable ProviderKeys keys;

  public IdTokenVerifier(Config config, String clientId) {
    this.clientId = clientId;
    namePrefix = config.get(Settings.AUTH_JWT_SUBJECTS_ARE_USERS) ? "" : Principal.PROVIDER_PREFIX;
    groupClaims = new GroupClaims(config.get(Settings.AUTH_JWT_GROUPS_CLAIM));
  }

  /** {@code idToken} is whatever the provider has sent in its place. */
  public Future<Verified> verify(
      Loop loop, @Nullable Object idToken, Expected expected, String host) {
    if (!(idToken instanceof String token)) {
      return Future.failedFuture(invalid("is missing"));
    }
    return keysAt(expected.keysUrl())
        .verify(loop, token)
        .map(claims -> claims.orElseThrow(() -> invalid("is not signed by one of its public keys")))
        .map(claims -> validate(claims, expected, host, loop.nowMs()));
  }

  private Verified validate(JsonObject claims, Expected expected, String host, long nowMs) {
    if (!expected.issuer().equals(claims.getValue("iss"))) {
      throw invalid("has another issuer (iss) than auth.oidc.issuer");
    }
    Object audience = claims.getValue("aud");
    if (!(audience instanceof JsonArray all ? all.contains(clientId) : clientId.equals(audience))
        || !clientId.equals(claims.getValue("azp", clientId))) {
      throw invalid("is meant for another client (aud or azp) than auth.oidc.client-id");
    }
    if (!expected.nonce().equals(claims.getValue("nonce"))) {
      throw invalid("belongs to another login (nonce)");
    }
    Principal principal =
        new ClaimsValidator(expected.issuer(), clientId, namePrefix, groupClaims)
            .validate(claims, host, nowMs)
            .principal();
    if (principal.scope() != null) {
      throw invalid("has filters, which a console session cannot apply");
    }
    return new Verified(
        withGroups(principal, principal.groups()), claims.getString("sub"), groupClaims);
  }

  /** Every node holds each session's groups, so they may take no more than a token's could. */
  private static Principal withGroups(Principal principal, Set<String> groups) {
    if (groups.stream().mapToLong(name -> name.length() + 1L).sum()
        > TokenAuthenticator.MAX_LENGTH) {
      throw invalid("has groups of over " + TokenAuthenticator.MAX_LENGTH + " characters in all");
    }
    return principal.withGroups(groups);
  }

  private synchronized ProviderKeys keysAt(URI url) {
    if (keys == null || !url.equals(keysUrl)) {
      keysUrl = url;
      keys = new ProviderKeys(url.toString(), url);
    }
    return keys;
  }

  private static BrokerException invalid(String problem) {
    return new BrokerException(
        ErrorCode.SASL_AUTHENTICATION_FAILED, "The identity provider's ID token " + problem);
  }
}
