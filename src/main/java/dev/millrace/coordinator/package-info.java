/**
 * What the coordinators of groups and of transactions share: each keeps its state in a compacted
 * internal topic, and runs on the partitions of it that its node leads.
 */
@NullMarked
package dev.millrace.coordinator;

import org.jspecify.annotations.NullMarked;
