package dev.millrace.transaction;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.Alarms;
import dev.millrace.coordinator.Quota;

/** Everything outside a transactional id that its decisions depend on. None of it does any I/O. */
record World(Rules rules, Clock clock, Alarms alarms, Quota quota, Outbox outbox) {}
