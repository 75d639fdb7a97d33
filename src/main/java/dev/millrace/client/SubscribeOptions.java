package dev.millrace.client;

import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a {@link Subscription} starts and ends, and with whom it shares its topic. */
public final class SubscribeOptions {
  private @Nullable Position from;
  private @Nullable String group;
  private @Nullable String name;
  private Duration rebalanceTimeout = Duration.ofMinutes(5);
  private boolean autoCommit = true;
  private boolean follow = true;

  public SubscribeOptions() {}

  public SubscribeOptions(SubscribeOptions other) {
    from = other.from;
    group = other.group;
    name = other.name;
    rebalanceTimeout = other.rebalanceTimeout;
    autoCommit = other.autoCommit;
    follow = other.follow;
  }

  public Position getFrom() {
    if (from != null) {
      return from;
    }
    return group == null && follow ? Position.latest() : Position.earliest();
  }

  /**
   * By default the latest; but the earliest in a group, or when not following. In a group it
   * applies only where nothing is committed, and is committed at once.
   */
  public SubscribeOptions setFrom(Position from) {
    this.from = Objects.requireNonNull(from, "from");
    return this;
  }

  public @Nullable String getGroup() {
    return group;
  }

  /**
   * Shares the partitions with this group's other members, and has the broker store the offsets.
   */
  public SubscribeOptions setGroup(String group) {
    if (group.isBlank()) {
      throw new IllegalArgumentException("A group's name may not be blank");
    }
    this.group = group;
    return this;
  }

  public @Nullable String getName() {
    return name;
  }

  /** What this member is shown as. By default the client's name. */
  public SubscribeOptions setName(String name) {
    this.name = Objects.requireNonNull(name, "name");
    return this;
  }

  public Duration getRebalanceTimeout() {
    return rebalanceTimeout;
  }

  /**
   * How long a partition that must move to another member waits for the record in hand and for the
   * revoke handler. By default five minutes.
   */
  public SubscribeOptions setRebalanceTimeout(Duration timeout) {
    if (timeout.compareTo(Duration.ofMillis(1)) < 0 || timeout.toDays() >= 24) {
      throw new IllegalArgumentException(
          "A rebalance timeout must be at least 1 ms and under 24 days, not " + timeout);
    }
    rebalanceTimeout = timeout;
    return this;
  }

  public boolean isAutoCommit() {
    return autoCommit;
  }

  /** With false, only {@link Subscription#commit} marks records as processed. */
  public SubscribeOptions setAutoCommit(boolean autoCommit) {
    this.autoCommit = autoCommit;
    return this;
  }

  public boolean isFollow() {
    return follow;
  }

  /** With false, it ends after the records that existed at its start. A group always follows. */
  public SubscribeOptions setFollow(boolean follow) {
    this.follow = follow;
    return this;
  }
}
