/**
 * Requests to the node's pipe verticle, and the reports that they return. Start at {@code
 * PipeClient}.
 */
@NullMarked
package dev.millrace.broker.pipe;

import org.jspecify.annotations.NullMarked;
