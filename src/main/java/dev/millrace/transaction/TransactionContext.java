package dev.millrace.transaction;

import dev.millrace.bus.Clock;
import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.coordinator.TimerQueue;

/** What the state machines of one coordinator share. None of it does any I/O. */
record TransactionContext(
    TransactionLimits limits,
    Clock clock,
    TimerQueue timers,
    MemoryQuota quota,
    TransactionEffects effects) {}
