/**
 * What the commands share: connecting to a broker ({@code ServerOptions}), output as tables or JSON
 * ({@code OutputOptions}, {@code Terminal}), and errors ({@code CommandException}). Most commands
 * extend {@code AdminCommand}.
 */
@NullMarked
package dev.millrace.cli.common;

import org.jspecify.annotations.NullMarked;
