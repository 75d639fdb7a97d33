package dev.millrace.group.core;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;

/** The settings that govern groups; see the {@code groups.*} keys. */
public record Rules(
    boolean fastTakeover,
    long offsetsRetentionMs,
    int initialRebalanceDelayMs,
    int minSessionTimeoutMs,
    int maxSessionTimeoutMs,
    int sessionTimeoutMs,
    int maxMembers) {

  public static Rules of(Config config) {
    return new Rules(
        config.get(Settings.GROUPS_FAST_TAKEOVER),
        config.get(Settings.GROUPS_OFFSETS_RETENTION_MS),
        config.get(Settings.GROUPS_INITIAL_REBALANCE_DELAY_MS),
        config.get(Settings.GROUPS_MIN_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_MAX_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_MAX_MEMBERS));
  }

  /** Refuses one more member if the group is full. */
  public void requireSeat(int members) {
    if (members >= maxMembers) {
      throw new Refusal(
          ErrorCode.GROUP_MAX_SIZE_REACHED,
          "The group has %d members, which is all that groups.max-members allows"
              .formatted(members));
    }
  }
}
