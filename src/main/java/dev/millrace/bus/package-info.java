/**
 * Requests and replies between verticles over the event bus, batched by loop turn, with a versioned
 * wire encoding.
 */
@NullMarked
package dev.millrace.bus;

import org.jspecify.annotations.NullMarked;
