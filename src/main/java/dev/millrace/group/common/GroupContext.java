package dev.millrace.group.common;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.TimerQueue;
import java.util.UUID;
import java.util.function.Supplier;

/** Everything outside a group that its decisions depend on. None of it does any I/O. */
public record GroupContext(
    GroupCoordinatorConfig config,
    TopicCatalog catalog,
    Clock clock,
    TimerQueue timers,
    MemberSessions sessions,
    Supplier<UUID> newIds) {
  private static final int MAX_ID_PREFIX = 200;

  public static GroupContext of(
      GroupCoordinatorConfig config, TopicCatalog catalog, Clock clock, Supplier<UUID> newIds) {
    TimerQueue timers = new TimerQueue(clock);
    return new GroupContext(config, catalog, clock, timers, new MemberSessions(timers), newIds);
  }

  /** The id begins with a name that operators will recognise, such as the client id. */
  public String newMemberId(String name) {
    StringBuilder id = new StringBuilder();
    name.codePoints().limit(MAX_ID_PREFIX).forEach(id::appendCodePoint);
    return id.append('-').append(newIds.get()).toString();
  }
}
