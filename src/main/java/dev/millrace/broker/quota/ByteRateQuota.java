package dev.millrace.broker.quota;

import com.google.common.base.Ascii;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaChange;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.Principal;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Limits a node's clients to a number of bytes a second, in one direction. Bytes are recorded after
 * they have passed, and a client over its quota is throttled until the average rate is back within
 * it. The rate is looked up at each call, so a change reaches open connections. Thread-safe.
 */
public final class ByteRateQuota {
  /** The client id of web clients, which have none. */
  public static final String NO_CLIENT_ID = "";

  /** A rate, and the entity that it was set for. */
  private record Limit(QuotaEntity entity, long rate) {}

  private static final QuotaEntity EACH_USER = new QuotaEntity(QuotaEntity.DEFAULT, null);

  private final Supplier<Map<QuotaEntity, ClientQuota>> stored;
  private final ToLongFunction<ClientQuota> direction;
  private final long configuredRate;
  private final Map<String, Long> configuredByUser;
  private final RateUsage usage = new RateUsage();

  /** The configured rates, where 0 is no limit, are for the clients that no stored one covers. */
  ByteRateQuota(
      Supplier<Map<QuotaEntity, ClientQuota>> stored,
      ToLongFunction<ClientQuota> direction,
      long configuredRate,
      Map<String, Long> configuredByUser) {
    this.stored = stored;
    this.direction = direction;
    this.configuredRate = configuredRate;
    this.configuredByUser = configuredByUser;
  }

  /** The most that one response should carry, so that the throttle time after it stays short. */
  public int burstBytes(Principal principal, String clientId) {
    Limit limit = limitOf(principal.name(), clientId);
    return limit == null ? Integer.MAX_VALUE : (int) Math.min(Integer.MAX_VALUE, limit.rate());
  }

  /** Returns the client's throttle time in milliseconds. */
  public int record(Principal principal, String clientId, long bytes, Loop clock) {
    Limit limit = limitOf(principal.name(), clientId);
    if (limit == null) {
      return 0;
    }
    // Clients share a rate if they agree in the parts that its entity has.
    var account =
        new QuotaEntity(
            limit.entity().user() == null ? null : principal.name(),
            limit.entity().clientId() == null
                ? null
                : Ascii.truncate(clientId, QuotaChange.MAX_NAME_BYTES + 1, ""));
    return usage.record(account, limit.entity(), limit.rate(), bytes, clock.monotonicMs());
  }

  public int record(Principal principal, long bytes, Loop clock) {
    return record(principal, NO_CLIENT_ID, bytes, clock);
  }

  public int throttleTimeMs(Principal principal, Loop clock) {
    return record(principal, 0, clock);
  }

  private @Nullable Limit limitOf(String user, String clientId) {
    Map<QuotaEntity, ClientQuota> quotas = stored.get();
    if (!quotas.isEmpty()) {
      for (QuotaEntity entity : QuotaEntity.covering(user, clientId)) {
        ClientQuota quota = quotas.get(entity);
        if (quota != null && direction.applyAsLong(quota) != ClientQuota.UNSET) {
          return new Limit(entity, direction.applyAsLong(quota));
        }
      }
    }
    long rate =
        configuredByUser.isEmpty()
            ? configuredRate
            : configuredByUser.getOrDefault(user, configuredRate);
    return rate == 0 ? null : new Limit(EACH_USER, rate);
  }
}
