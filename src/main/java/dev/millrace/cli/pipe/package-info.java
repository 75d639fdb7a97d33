/** The {@code pipe} command. */
@NullMarked
package dev.millrace.cli.pipe;

import org.jspecify.annotations.NullMarked;
