/**
 * Wires one node together, starts it and stops it. Start at {@link dev.millrace.node.Node}; {@code
 * NodeDeployment} has the order in which the verticles start.
 */
@NullMarked
package dev.millrace.node;

import org.jspecify.annotations.NullMarked;
