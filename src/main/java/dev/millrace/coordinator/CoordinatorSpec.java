package dev.millrace.coordinator;

import dev.millrace.bus.PauseAwareClock;
import java.util.function.Function;

/**
 * Describes one kind of coordinator to the {@link CoordinatorRuntime}.
 *
 * @param entityName what it coordinates, in the plural, for messages
 * @param topic its internal topic, whose number of {@code partitions} never changes
 * @param quota the memory of all its shards on this node
 */
public record CoordinatorSpec<E, M extends CoordinatorShard<E>>(
    String entityName,
    String topic,
    int partitions,
    CoordinatorRecordSerde<E> serde,
    PauseAwareClock clock,
    MemoryQuota quota,
    Function<CoordinatorContext<E, M>, M> shardFactory) {}
