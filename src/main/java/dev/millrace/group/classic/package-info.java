/** Kafka's classic group protocol, in which one member assigns the partitions. */
@NullMarked
package dev.millrace.group.classic;

import org.jspecify.annotations.NullMarked;
