package dev.millrace.group.core;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.Alarms;
import java.util.UUID;
import java.util.function.Supplier;

/** Everything outside a group that its decisions depend on. None of it does any I/O. */
public record World(
    Rules rules,
    Catalog catalog,
    Clock clock,
    Alarms alarms,
    Sessions sessions,
    Supplier<UUID> newIds) {
  private static final int MAX_ID_PREFIX = 200;

  public static World of(Rules rules, Catalog catalog, Clock clock, Supplier<UUID> newIds) {
    Alarms alarms = new Alarms(clock);
    return new World(rules, catalog, clock, alarms, new Sessions(alarms), newIds);
  }

  /** It begins with a name that the member's owner will recognise. */
  public String newMemberId(String name) {
    StringBuilder id = new StringBuilder();
    name.codePoints().limit(MAX_ID_PREFIX).forEach(id::appendCodePoint);
    return id.append('-').append(newIds.get()).toString();
  }
}
