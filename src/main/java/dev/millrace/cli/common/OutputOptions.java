package dev.millrace.cli.common;

import io.vertx.core.json.Json;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, and a command's access to its {@link Terminal}. */
public final class OutputOptions {
  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  @Option(names = "--json", description = "Print JSON, for programs.")
  private boolean json;

  public boolean isJson() {
    return json;
  }

  public Terminal terminal() {
    return Terminal.of(Objects.requireNonNull(command));
  }

  /** Prints the value as JSON with {@code --json}, and otherwise the tables. */
  public void result(Object value, Table... tables) {
    if (json) {
      json(value);
      return;
    }
    for (int i = 0; i < tables.length; i++) {
      if (i > 0) {
        terminal().println("");
      }
      tables[i].lines().forEach(terminal()::println);
    }
  }

  /**
   * Reports a change: the value as JSON with {@code --json}, and otherwise the message on standard
   * error.
   */
  public void done(Object value, String message) {
    if (json) {
      json(value);
    } else {
      terminal().note(message);
    }
  }

  /** One line of JSON, from public records, maps, lists or Vert.x's JSON types. */
  public void json(Object value) {
    terminal().println(TextFormat.escape(Json.encode(value)));
  }
}
