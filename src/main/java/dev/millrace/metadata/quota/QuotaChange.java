package dev.millrace.metadata.quota;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * New rates for an entity. Null leaves a rate as it is, and {@link ClientQuota#UNSET} removes it.
 */
public record QuotaChange(QuotaEntity entity, @Nullable Long writeRate, @Nullable Long readRate) {
  public static final int MAX_QUOTAS = 10_000;
  public static final int MAX_NAME_BYTES = 255;

  /** The entity's quota after this change. Throws if the change is not allowed. */
  public ClientQuota applyTo(Map<QuotaEntity, ClientQuota> stored) {
    if (entity.user() == null && entity.clientId() == null) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "A quota is for a user, a client id, or both");
    }
    checkName(entity.user());
    checkName(entity.clientId());
    ClientQuota before = stored.getOrDefault(entity, ClientQuota.unset(entity));
    var after =
        new ClientQuota(
            entity,
            Objects.requireNonNullElse(writeRate, before.writeRate()),
            Objects.requireNonNullElse(readRate, before.readRate()));
    if (before.isUnset() && !after.isUnset() && stored.size() >= MAX_QUOTAS) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "There can be at most " + MAX_QUOTAS + " quotas; a default can stand for many");
    }
    return after;
  }

  private static void checkName(@Nullable String name) {
    if (name != null
        && (name.getBytes(UTF_8).length > MAX_NAME_BYTES
            || name.chars().anyMatch(Character::isISOControl))) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "A quota's user or client id has at most "
              + MAX_NAME_BYTES
              + " bytes, and no control characters");
    }
  }
}
