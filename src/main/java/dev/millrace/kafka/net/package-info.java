/** Connections: frames in, answers out in order, and the bounds on both. */
@NullMarked
package dev.millrace.kafka.net;

import org.jspecify.annotations.NullMarked;
