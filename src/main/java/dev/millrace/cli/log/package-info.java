/**
 * The {@code log} command, which dumps and verifies segment files without a broker. Start at {@code
 * LogCommand}.
 */
@NullMarked
package dev.millrace.cli.log;

import org.jspecify.annotations.NullMarked;
