/** A node's settings: what they are, where they come from, and what makes one wrong. */
@NullMarked
package dev.millrace.config;

import org.jspecify.annotations.NullMarked;
