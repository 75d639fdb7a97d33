/**
 * Subscriptions to a topic's records as JSON, whatever protocol carries them. Start at {@link
 * dev.millrace.stream.SubscriptionManager}, then {@link dev.millrace.stream.Subscription}.
 *
 * <p>A subscription gets its start offsets from {@code seek}, and its records from {@code catchup}
 * while it is behind and from {@code live} once it is not. A view catches up through {@code view}
 * instead, from a key table: {@code table} runs those, {@code rows} is what they hold, and {@code
 * store} keeps that on disk. {@code render} turns records into JSON for all of them.
 *
 * <p>Apart from the store, these packages reach time, threads and partitions only through {@code
 * Loop} and {@code Broker}, and never iterate in identity-hash order, so that a seeded simulation
 * can run them.
 */
@NullMarked
package dev.millrace.stream;

import org.jspecify.annotations.NullMarked;
