package dev.millrace.metadata.quota;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whom a quota is for. Each part is a name, {@link #DEFAULT}, or null if all share the quota
 * whatever their name.
 */
public record QuotaEntity(@Nullable String user, @Nullable String clientId) {
  /** Each name that has no quota of its own. No quota can be set for an empty name. */
  public static final String DEFAULT = "";

  public static final Comparator<QuotaEntity> ORDER =
      comparing(QuotaEntity::user, nullsFirst(naturalOrder()))
          .thenComparing(QuotaEntity::clientId, nullsFirst(naturalOrder()));

  /** A name as a part. Throws if it is empty, which would otherwise pass for the default. */
  public static String named(String name) {
    if (name.isEmpty()) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "A quota's user or client id cannot be empty");
    }
    return name;
  }

  /** The entities that cover a client, in Kafka's order of precedence. */
  public static List<QuotaEntity> covering(String user, String clientId) {
    return List.of(
        new QuotaEntity(user, clientId),
        new QuotaEntity(user, DEFAULT),
        new QuotaEntity(user, null),
        new QuotaEntity(DEFAULT, clientId),
        new QuotaEntity(DEFAULT, DEFAULT),
        new QuotaEntity(DEFAULT, null),
        new QuotaEntity(null, clientId),
        new QuotaEntity(null, DEFAULT));
  }

  @Override
  public String toString() {
    List<String> parts = new ArrayList<>();
    if (user != null) {
      parts.add(user.equals(DEFAULT) ? "each user" : "user " + user);
    }
    if (clientId != null) {
      parts.add(clientId.equals(DEFAULT) ? "each client id" : "client id " + clientId);
    }
    return String.join(" with ", parts);
  }
}
