/**
 * Fans new records out to the subscribers who are at the end of a partition. One {@link
 * dev.millrace.stream.live.TopicTail} per topic fetches and decodes them for the whole node. Each
 * loop has a {@link dev.millrace.stream.live.LiveFeed} per topic and view (a filter and an output
 * format), which gets them rendered, once for all loops, and offers them to its {@link
 * dev.millrace.stream.live.LiveReader}s in cohorts: groups of readers that take turns. Start at the
 * feed.
 */
@NullMarked
package dev.millrace.stream.live;

import org.jspecify.annotations.NullMarked;
