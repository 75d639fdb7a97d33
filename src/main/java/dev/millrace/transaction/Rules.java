package dev.millrace.transaction;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.transaction.api.Parts;

/** The settings that govern transactions; see the {@code transactions.*} keys. */
public record Rules(int maxTimeoutMs, long idExpiryMs, long maxBytes) {
  static final int MAX_ID_LENGTH = 1024;

  /** Each addition stores all of a transaction's parts anew. */
  static final int MAX_PARTITIONS = 10_000;

  static final int MAX_GROUPS = 100;

  public static Rules of(Config config) {
    return new Rules(
        config.get(Settings.TRANSACTIONS_MAX_TIMEOUT_MS),
        config.get(Settings.TRANSACTIONS_ID_EXPIRY_MS),
        config.get(Settings.TRANSACTIONS_MAX_BYTES).orElse(Runtime.getRuntime().maxMemory() / 8));
  }

  static void checkId(String id) {
    if (id.isEmpty() || id.length() > MAX_ID_LENGTH) {
      throw new Refusal(
          ErrorCode.INVALID_REQUEST,
          "A transactional id has 1 to %d characters, not %d"
              .formatted(MAX_ID_LENGTH, id.length()));
    }
  }

  void checkTimeout(int timeoutMs) {
    if (timeoutMs <= 0 || timeoutMs > maxTimeoutMs) {
      throw new Refusal(
          ErrorCode.INVALID_TRANSACTION_TIMEOUT,
          "A transaction's timeout is 1 to %d ms (%s), not %d"
              .formatted(maxTimeoutMs, Settings.TRANSACTIONS_MAX_TIMEOUT_MS.key(), timeoutMs));
    }
  }

  static void checkParts(Parts parts) {
    parts.groups().forEach(GroupRequest::checkIdLength);
    if (parts.partitions().size() > MAX_PARTITIONS || parts.groups().size() > MAX_GROUPS) {
      throw new Refusal(
          ErrorCode.POLICY_VIOLATION,
          "A transaction has at most %d partitions and %d groups"
              .formatted(MAX_PARTITIONS, MAX_GROUPS));
    }
  }
}
