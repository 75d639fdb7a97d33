/**
 * The {@code consume} command. Start at {@code ConsumeCommand}, whose work {@code ConsumeLoop}
 * does.
 */
@NullMarked
package dev.millrace.cli.consume;

import org.jspecify.annotations.NullMarked;
