/** Wires one node together, starts it and stops it. */
@NullMarked
package dev.millrace.node;

import org.jspecify.annotations.NullMarked;
