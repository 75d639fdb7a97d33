package dev.millrace.cli.quota;

import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;
import static org.apache.kafka.common.quota.ClientQuotaEntity.USER;

import dev.millrace.metadata.quota.QuotaEntity;
import java.util.Map;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.jspecify.annotations.Nullable;

/** One quota in the JSON output. */
public record QuotaRow(
    @Nullable String user,
    boolean eachUser,
    @Nullable String clientId,
    boolean eachClientId,
    @Nullable Long writeBytesPerSecond,
    @Nullable Long readBytesPerSecond) {
  static final String WRITE_RATE = "producer_byte_rate";
  static final String READ_RATE = "consumer_byte_rate";

  static QuotaRow of(ClientQuotaEntity entity, Map<String, Double> rates) {
    Map<String, String> parts = entity.entries();
    return new QuotaRow(
        parts.get(USER),
        parts.containsKey(USER) && parts.get(USER) == null,
        parts.get(CLIENT_ID),
        parts.containsKey(CLIENT_ID) && parts.get(CLIENT_ID) == null,
        whole(rates.get(WRITE_RATE)),
        whole(rates.get(READ_RATE)));
  }

  QuotaEntity entity() {
    return new QuotaEntity(
        eachUser ? QuotaEntity.DEFAULT : user, eachClientId ? QuotaEntity.DEFAULT : clientId);
  }

  private static @Nullable Long whole(@Nullable Double rate) {
    return rate == null ? null : rate.longValue();
  }
}
