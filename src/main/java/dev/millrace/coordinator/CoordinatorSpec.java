package dev.millrace.coordinator;

import dev.millrace.bus.PauseAwareClock;
import java.util.function.Function;

/**
 * What one kind of coordinator is made of.
 *
 * @param entityName what it coordinates, in the plural, for messages
 * @param topic its log, which has {@code partitions} for good
 * @param quota the memory of all its machines on this node
 */
public record CoordinatorSpec<E, M extends CoordinatorShard<E>>(
    String entityName,
    String topic,
    int partitions,
    CoordinatorRecordSerde<E> serde,
    PauseAwareClock clock,
    MemoryQuota quota,
    Function<CoordinatorContext<E, M>, M> shardFactory) {}
