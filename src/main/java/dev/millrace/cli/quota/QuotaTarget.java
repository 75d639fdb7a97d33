package dev.millrace.cli.quota;

import dev.millrace.cli.common.CommandException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say whom a quota is for. */
final class QuotaTarget {
  @Option(names = "--for-user", paramLabel = "NAME", description = "For this user.")
  private @Nullable String user;

  @Option(names = "--each-user", description = "For each user who has no quota of their own.")
  private boolean eachUser;

  @Option(names = "--for-client", paramLabel = "ID", description = "For this Kafka client id.")
  private @Nullable String clientId;

  @Option(names = "--each-client", description = "For each client id that has no quota of its own.")
  private boolean eachClientId;

  /** Throws a usage error unless the options name one entity. */
  ClientQuotaEntity entity() {
    if ((eachUser && user != null) || (eachClientId && clientId != null)) {
      throw CommandException.usage(
          "--for-user does not go with --each-user, nor --for-client with --each-client");
    }
    Map<String, @Nullable String> parts = new HashMap<>();
    if (eachUser || user != null) {
      parts.put(ClientQuotaEntity.USER, user);
    }
    if (eachClientId || clientId != null) {
      parts.put(ClientQuotaEntity.CLIENT_ID, clientId);
    }
    if (parts.isEmpty()) {
      throw CommandException.usage(
          "Say whom the quota is for: --for-user, --each-user, --for-client or --each-client");
    }
    return new ClientQuotaEntity(parts);
  }
}
