/**
 * The {@code produce} command. Start at {@code ProduceCommand}. The {@code input} package parses
 * the files, and {@code RecordSender} sends the records.
 */
@NullMarked
package dev.millrace.cli.produce;

import org.jspecify.annotations.NullMarked;
