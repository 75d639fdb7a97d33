/** The {@code schema} commands. Start at {@link dev.millrace.cli.schema.SchemaCommand}. */
@NullMarked
package dev.millrace.cli.schema;

import org.jspecify.annotations.NullMarked;
