/**
 * The group coordinator, which keeps each group's members and committed offsets.
 *
 * <p>Start at {@link dev.millrace.group.GroupCoordinator}. Offset commits are in {@code
 * CommittedOffsets}. Rebalances are in the {@code classic} and {@code consumer} packages, one for
 * each of Kafka's group protocols.
 */
@NullMarked
package dev.millrace.group;

import org.jspecify.annotations.NullMarked;
