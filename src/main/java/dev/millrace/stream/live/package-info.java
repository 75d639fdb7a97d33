/**
 * Fans new records out to the subscribers who are at the end of a partition. One {@link
 * dev.millrace.stream.live.LiveSource} per topic reads them for the whole node: its tail, or for
 * views its key table. Each loop has a {@link dev.millrace.stream.live.LiveFeed} for it, which
 * routes each record to the audiences that may want it. An audience is the readers with one filter
 * and output format. Its records wait in an outbox until the loop's send queue comes round to each
 * reader. Start at the feed.
 */
@NullMarked
package dev.millrace.stream.live;

import org.jspecify.annotations.NullMarked;
