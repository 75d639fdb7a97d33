package dev.millrace.transaction;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.TimerQueue;

/** Everything outside a transactional id that its decisions depend on. None of it does any I/O. */
record TransactionContext(
    TransactionLimits limits,
    Clock clock,
    TimerQueue timers,
    MemoryQuota quota,
    TransactionEffects effects) {}
