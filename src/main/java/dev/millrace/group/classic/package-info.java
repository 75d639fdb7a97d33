/**
 * Kafka's classic group protocol, in which one member assigns the partitions. Start at {@link
 * dev.millrace.group.classic.ClassicGroup}; the JoinGroup and SyncGroup phases are in {@code
 * ClassicRebalance}.
 */
@NullMarked
package dev.millrace.group.classic;

import org.jspecify.annotations.NullMarked;
