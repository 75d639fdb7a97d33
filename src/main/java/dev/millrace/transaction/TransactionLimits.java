package dev.millrace.transaction;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.transaction.api.TransactionParticipants;

/** The settings that govern transactions; see the {@code transactions.*} keys. */
public record TransactionLimits(int maxTimeoutMs, long idExpiryMs, long maxBytes) {
  static final int MAX_ID_LENGTH = 1024;

  /** Bounded because each addition stores all of a transaction's participants again. */
  static final int MAX_PARTITIONS = 10_000;

  static final int MAX_GROUPS = 100;

  public static TransactionLimits of(Config config) {
    return new TransactionLimits(
        config.get(Settings.TRANSACTIONS_MAX_TIMEOUT_MS),
        config.get(Settings.TRANSACTIONS_ID_EXPIRY_MS),
        config.get(Settings.TRANSACTIONS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 8));
  }

  static void checkId(String id) {
    if (id.isEmpty() || id.length() > MAX_ID_LENGTH) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST,
          "A transactional id has 1 to %d characters, not %d"
              .formatted(MAX_ID_LENGTH, id.length()));
    }
  }

  void checkTimeout(int timeoutMs) {
    if (timeoutMs <= 0 || timeoutMs > maxTimeoutMs) {
      throw new BrokerException(
          ErrorCode.INVALID_TRANSACTION_TIMEOUT,
          "A transaction's timeout is 1 to %d ms (%s), not %d"
              .formatted(maxTimeoutMs, Settings.TRANSACTIONS_MAX_TIMEOUT_MS.key(), timeoutMs));
    }
  }

  static void checkParticipants(TransactionParticipants participants) {
    participants.groups().forEach(GroupRequest::checkIdLength);
    if (participants.partitions().size() > MAX_PARTITIONS
        || participants.groups().size() > MAX_GROUPS) {
      throw new BrokerException(
          ErrorCode.POLICY_VIOLATION,
          "A transaction has at most %d partitions and %d groups"
              .formatted(MAX_PARTITIONS, MAX_GROUPS));
    }
  }
}
