package dev.millrace.group.common;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;

/** The settings that govern groups; see the {@code groups.*} keys. */
public record GroupCoordinatorConfig(
    boolean fastTakeover,
    long offsetsRetentionMs,
    int initialRebalanceDelayMs,
    int minSessionTimeoutMs,
    int maxSessionTimeoutMs,
    int sessionTimeoutMs,
    int maxMembers) {

  public static GroupCoordinatorConfig of(Config config) {
    return new GroupCoordinatorConfig(
        config.get(Settings.GROUPS_FAST_TAKEOVER),
        config.get(Settings.GROUPS_OFFSETS_RETENTION_MS),
        config.get(Settings.GROUPS_INITIAL_REBALANCE_DELAY_MS),
        config.get(Settings.GROUPS_MIN_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_MAX_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_SESSION_TIMEOUT_MS),
        config.get(Settings.GROUPS_MAX_MEMBERS));
  }

  /** Refuses one more member if the group is full. */
  public void requireRoomForMember(int members) {
    if (members >= maxMembers) {
      throw new BrokerException(
          ErrorCode.GROUP_MAX_SIZE_REACHED,
          "The group has %d members, which is all that groups.max-members allows"
              .formatted(members));
    }
  }
}
