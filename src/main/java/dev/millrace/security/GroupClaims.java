package dev.millrace.security;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a token's groups or roles.
 *
 * @param paths the claims that hold them. A dot leads into an object, as in {@code
 *     realm_access.roles}, or is part of a name, as in {@code https://example.com/roles}.
 */
public record GroupClaims(List<String> paths) {
  /**
   * Throws if a claim cannot be read, since an ACL that denies one of its groups would not hold.
   */
  public Set<String> groupsIn(JsonObject claims) {
    Set<String> groups = new HashSet<>();
    for (String path : paths) {
      // OpenID Connect's distributed claims, as Entra ID sends for a user with over 200 groups.
      if (claims.getValue("_claim_names") instanceof JsonObject elsewhere
          && elsewhere.containsKey(path)) {
        throw ClaimsValidator.invalidToken(
            "only refers to its " + path + " (auth.jwt.groups-claim), and must list them");
      }
      Object value = find(claims, path);
      if (value instanceof JsonArray names) {
        names.forEach(name -> groups.add(nameOf(name, path)));
      } else if (value != null) {
        groups.add(nameOf(value, path));
      }
    }
    return groups;
  }

  private static @Nullable Object find(JsonObject claims, String path) {
    Object found = claims.getValue(path);
    for (int dot = path.indexOf('.'); found == null && dot >= 0; dot = path.indexOf('.', dot + 1)) {
      if (claims.getValue(path.substring(0, dot)) instanceof JsonObject inner) {
        found = find(inner, path.substring(dot + 1));
      }
    }
    return found;
  }

  private static String nameOf(@Nullable Object value, String path) {
    if (value instanceof String || value instanceof Integer || value instanceof Long) {
      return value.toString();
    }
    throw ClaimsValidator.invalidToken(
        "has " + path + " (auth.jwt.groups-claim) that are not a name or a list of names");
  }
}
