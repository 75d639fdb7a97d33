/**
 * A verticle's world: its loop, clocks and workers, and requests to other verticles over the event
 * bus, batched by loop turn, with a versioned wire encoding.
 */
@NullMarked
package dev.millrace.bus;

import org.jspecify.annotations.NullMarked;
