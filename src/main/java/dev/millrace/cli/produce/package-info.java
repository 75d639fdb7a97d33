/** PLACEHOLDER. */
@NullMarked
package dev.millrace.cli.produce;

import org.jspecify.annotations.NullMarked;
