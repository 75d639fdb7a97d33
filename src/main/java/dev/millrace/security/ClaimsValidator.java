package dev.millrace.security;

import dev.millrace.metadata.access.Acl;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Validates a token's claims, once its signature has been verified.
 *
 * @param namePrefix goes before the subject, to make the user's name
 */
public record ClaimsValidator(
    @Nullable String issuer,
    @Nullable String audience,
    String namePrefix,
    GroupClaims groupClaims) {
  public static final String FILTERS = "filters";

  /** Not "groups", which identity providers use for groups of people. */
  public static final String GROUPS = "consumer_groups";

  /** How far the issuer's clock may be ahead. Expiry has no such grace. */
  public static final long SKEW_MS = 60_000;

  /**
   * Throws an error that names the invalid claim. A claim that restricts access is never ignored.
   */
  Authentication validate(JsonObject claims, String host, long nowMs) {
    if (issuer != null && !issuer.equals(claims.getValue("iss"))) {
      throw invalidToken("has another issuer (iss) than auth.jwt.issuer");
    }
    Object audiences = claims.getValue("aud");
    if (audience == null && audiences != null) {
      throw invalidToken("names an audience (aud), and this server has no auth.jwt.audience");
    }
    if (audience != null
        && !(audiences instanceof JsonArray all
            ? all.contains(audience)
            : audience.equals(audiences))) {
      throw invalidToken("does not have auth.jwt.audience as its audience (aud)");
    }
    long expiresMs = expiresMs(claims);
    if (expiresMs <= nowMs) {
      throw invalidToken("has expired");
    }
    long issuedMs = timeMs(claims, "iat").orElse(0L);
    if (Math.max(issuedMs, timeMs(claims, "nbf").orElse(0L)) > nowMs + SKEW_MS) {
      throw invalidToken("is not valid yet (nbf or iat)");
    }
    if (!(claims.getValue("sub") instanceof String subject) || subject.isEmpty()) {
      throw invalidToken("needs a subject (sub)");
    }
    String name = namePrefix + subject;
    if (!Acl.canName(name)) {
      throw invalidToken(
          "has a subject (sub) that no ACL could name: over %d bytes, or with a control character"
              .formatted(Acl.MAX_NAME_BYTES - namePrefix.length()));
    }
    if (name.startsWith(Principal.CERTIFICATE_PREFIX)) {
      throw invalidToken("has a subject (sub) that is a client certificate's");
    }
    return new Authentication(
        Principal.user(name, host, issuedMs)
            .withScope(scope(claims))
            .withGroups(groupClaims.groupsIn(claims)),
        expiresMs);
  }

  static long expiresMs(JsonObject claims) {
    return timeMs(claims, "exp").orElseThrow(() -> invalidToken("needs an expiry (exp)"));
  }

  static BrokerException invalidToken(String problem) {
    return new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, "The token " + problem);
  }

  private static Principal.@Nullable Scope scope(JsonObject claims) {
    if (!claims.containsKey(FILTERS)) {
      return null;
    }
    if (!(claims.getValue(FILTERS) instanceof JsonObject byTopic)) {
      throw invalidToken("has filters that are not an object of topics' names");
    }
    Map<String, String> filters = new HashMap<>();
    for (String topic : byTopic.fieldNames()) {
      if (!(byTopic.getValue(topic) instanceof String filter) || filter.isBlank()) {
        throw invalidToken("has a filter that is not CEL text; \"true\" lets every record through");
      }
      filters.put(topic, filter);
    }
    if (!(claims.getValue(GROUPS, new JsonArray()) instanceof JsonArray groups)
        || !groups.stream().allMatch(String.class::isInstance)) {
      throw invalidToken("has " + GROUPS + " that are not a list of names");
    }
    return new Principal.Scope(
        Map.copyOf(filters),
        groups.stream().map(String.class::cast).collect(Collectors.toUnmodifiableSet()));
  }

  private static Optional<Long> timeMs(JsonObject claims, String name) {
    if (!claims.containsKey(name)) {
      return Optional.empty();
    }
    if (!(claims.getValue(name) instanceof Number seconds) || seconds.doubleValue() < 0) {
      throw invalidToken("has an " + name + " that is not seconds since 1970");
    }
    return Optional.of(Math.round(seconds.doubleValue() * 1000));
  }
}
