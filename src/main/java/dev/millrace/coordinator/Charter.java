package dev.millrace.coordinator;

import dev.millrace.bus.ForgivingClock;
import java.util.function.Function;

/**
 * What one kind of coordinator is made of.
 *
 * @param subjects what it coordinates, in the plural, for messages
 * @param topic its log, which has {@code partitions} for good
 * @param quota the memory of all its machines on this node
 */
public record Charter<E, M extends Machine<E>>(
    String subjects,
    String topic,
    int partitions,
    Layout<E> layout,
    ForgivingClock clock,
    Quota quota,
    Function<Tenure<E, M>, M> newMachine) {}
