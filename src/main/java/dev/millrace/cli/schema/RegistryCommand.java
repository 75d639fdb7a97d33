package dev.millrace.cli.schema;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.input.InvalidInputException;
import dev.millrace.cli.input.RecordSource;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.RetryingCaller;
import dev.millrace.kafka.protocol.ApiType;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;

/** The base of the commands that call the registry. */
abstract class RegistryCommand implements Runnable {
  @Mixin protected OutputOptions output = new OutputOptions();
  @Mixin private ServerOptions server = new ServerOptions();

  private @Nullable Connector connector;
  private @Nullable RetryingCaller caller;

  @Override
  public final void run() {
    try {
      execute();
    } finally {
      if (caller != null) {
        caller.close();
      }
    }
  }

  protected abstract void execute();

  protected JsonObject call(ApiType api, JsonObject request) {
    if (caller == null) {
      caller = new RetryingCaller(connector());
    }
    return caller.call(api.key(), request);
  }

  /** It is not repeated, since a second attempt would be refused if the first has worked. */
  protected JsonObject delete(String subject, @Nullable Integer version, boolean isPermanent) {
    return connector()
        .callOnce(
            ApiType.DELETE_SCHEMA.key(),
            about(subject).put("version", version).put("permanent", isPermanent));
  }

  protected List<JsonObject> subjects(boolean withDeleted) {
    return objects(
        call(ApiType.LIST_SUBJECTS, new JsonObject().put("deleted", withDeleted)), "subjects");
  }

  /** It may have no versions. */
  protected JsonObject subject(String name, boolean withDeleted) {
    return objects(call(ApiType.LIST_SUBJECTS, about(name).put("deleted", withDeleted)), "subjects")
        .get(0);
  }

  /** Null asks for the latest that is not deleted. */
  protected JsonObject version(String subject, @Nullable Integer number) {
    return call(
        ApiType.GET_SCHEMA, about(subject).put("version", number).put("deleted", number != null));
  }

  protected void configure(String subject, JsonObject settings, boolean isForced) {
    call(
        ApiType.CONFIGURE_SUBJECT, about(subject).put("settings", settings).put("force", isForced));
  }

  static JsonObject about(String subject) {
    return new JsonObject().put("subject", subject);
  }

  static List<JsonObject> objects(JsonObject parent, String name) {
    return parent.getJsonArray(name, new JsonArray()).stream().map(JsonObject.class::cast).toList();
  }

  /** {@code -} is standard input. */
  protected String read(String file) {
    try (InputStream in = file.equals("-") ? output.terminal().in() : new FileInputStream(file)) {
      return RecordSource.readText(in, notice -> output.terminal().note(file + ": " + notice));
    } catch (IOException | InvalidInputException unreadable) {
      throw new CommandException(
          "Cannot read "
              + (unreadable instanceof FileNotFoundException ? "" : file + ": ")
              + unreadable.getMessage(),
          unreadable);
    }
  }

  private Connector connector() {
    if (connector == null) {
      connector = new Connector(server.options());
    }
    return connector;
  }
}
