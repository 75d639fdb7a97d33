/**
 * The {@code pipe} command. {@code PipeCommand} lists the subcommands, and {@code PipeAdminClient}
 * sends their requests.
 */
@NullMarked
package dev.millrace.cli.pipe;

import org.jspecify.annotations.NullMarked;
