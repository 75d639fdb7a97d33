package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Main;
import dev.millrace.cli.common.Terminal;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs a command in this JVM: {@code new Cli(broker.bootstrap()).run("topic", "list").ok()}. */
public final class Cli {
  private final Map<String, String> variables = new HashMap<>();
  private byte[] input = {};
  private boolean screen;
  private boolean keyboard;

  public Cli() {}

  public Cli(String server) {
    variables.put("MILLRACE_SERVER", server);
  }

  public Cli variable(String name, String value) {
    variables.put(name, value);
    return this;
  }

  public Cli input(byte[] bytes) {
    input = bytes.clone();
    return this;
  }

  public Cli input(String text) {
    return input(text.getBytes(UTF_8));
  }

  /** As if standard output and error were a terminal. */
  public Cli atScreen() {
    screen = true;
    return this;
  }

  /** As if a person typed this at a terminal. */
  public Cli typing(String text) {
    keyboard = true;
    return input(text).atScreen();
  }

  public Result run(String... args) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    var in = new ByteArrayInputStream(input);
    int exitCode =
        Main.run(new Terminal(in, out, err, variables, fd -> fd == 0 ? keyboard : screen), args);
    return new Result(exitCode, out.toString(UTF_8), err.toString(UTF_8));
  }

  public record Result(int exitCode, String out, String err) {
    /** Checks for exit 0. */
    public Result ok() {
      assertThat(exitCode).as("exit code, after: %s", err).isZero();
      return this;
    }

    /** Checks for exit 1 and one line on standard error, and gives that line. */
    public String failure() {
      assertThat(exitCode).as("exit code, after: %s", err).isEqualTo(1);
      assertThat(err).hasLineCount(1).startsWith("millrace: ");
      return err.strip();
    }

    /** Checks for exit 2, and gives standard error. */
    public String wrongCall() {
      assertThat(exitCode).as("exit code, after: %s", err).isEqualTo(2);
      return err;
    }

    public List<String> lines() {
      return ok().out.lines().toList();
    }

    public JsonObject object() {
      return new JsonObject(ok().out);
    }

    public JsonArray array() {
      return new JsonArray(ok().out);
    }
  }
}
