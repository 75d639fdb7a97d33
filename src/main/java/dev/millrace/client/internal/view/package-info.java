/**
 * Lookups and views, for which Kafka has no calls. {@code KeyLookup} and {@code ViewPoller} block,
 * and the command line uses them too. {@code AsyncViews} runs them on threads for the client.
 */
@NullMarked
package dev.millrace.client.internal.view;

import org.jspecify.annotations.NullMarked;
