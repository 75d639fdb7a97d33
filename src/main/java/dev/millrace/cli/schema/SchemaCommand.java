package dev.millrace.cli.schema;

import picocli.CommandLine.Command;

/** The parent of the commands for the schema registry. */
@Command(
    name = "schema",
    description = "Shows, checks, registers and moves schemas.",
    subcommands = {
      ShowSubjects.class,
      ShowSchema.class,
      RegisterSchema.class,
      CheckSchema.class,
      DiffSchemas.class,
      ConfigureSubject.class,
      DeleteSchemas.class,
      ExportSchemas.class,
      ImportSchemas.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema register orders-value order.avsc",
      "  millrace schema list",
      "  millrace schema diff orders-value"
    })
public final class SchemaCommand {}
