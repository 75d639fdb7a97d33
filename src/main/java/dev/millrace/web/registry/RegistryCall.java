package dev.millrace.web.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonWriter;
import dev.millrace.model.Principal;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.RegistryResponses;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * One request to the registry's API. Unknown query parameters are ignored, since Confluent's
 * clients send more with each release.
 */
public record RegistryCall(HttpCall http) {
  private static final Pattern NUMBER = Pattern.compile("\\d{1,10}");

  void fail(Throwable failure) {
    if (failure instanceof RegistryException refused) {
      RegistryResponses.sendError(
          http.response(), refused.status(), refused.number(), refused.getMessage());
    } else {
      RegistryResponses.sendError(http.response(), WebError.of(failure));
    }
  }

  Principal principal() {
    return http.principal();
  }

  /** {@link Subject#GLOBAL} if the path names none. */
  String subject() {
    return Objects.requireNonNullElse(http.context().pathParam("subject"), Subject.GLOBAL);
  }

  boolean hasVersion() {
    return http.context().pathParam("version") != null;
  }

  int version() {
    String given = http.context().pathParam("version");
    int number = given.equals("latest") || given.equals("-1") ? Subject.LATEST : positive(given);
    if (number == 0) {
      throw new RegistryException(
          RegistryException.INVALID_VERSION, "A version is a number from 1, or \"latest\"");
    }
    return number;
  }

  int id() {
    return positive(http.context().pathParam("id"));
  }

  String parameter(String name) {
    return http.request().getParam(name, "");
  }

  String format() {
    return parameter("format");
  }

  /** Python's client sends "True". */
  boolean flag(String name) {
    String given = parameter(name);
    if (!given.matches("(?i)true|false|")) {
      throw WebError.badRequest(name + " must be true or false");
    }
    return given.equalsIgnoreCase("true");
  }

  /** The part that {@code offset} and {@code limit} ask for. A negative limit is none. */
  <T> List<T> pageOf(List<T> all) {
    int limit = positive(parameter("limit"));
    return all.stream()
        .skip(positive(parameter("offset")))
        .limit(limit == 0 ? all.size() : limit)
        .toList();
  }

  Future<Void> respond(Consumer<JsonWriter> writer) {
    var json = new JsonWriter();
    writer.accept(json);
    RegistryResponses.send(http.response(), 200, json.toBytes());
    return Future.succeededFuture();
  }

  <T> Future<Void> respondWithList(List<T> items, BiConsumer<JsonWriter, T> writeItem) {
    return respond(
        json -> {
          json.beginArray();
          items.forEach(item -> writeItem.accept(json, item));
          json.endArray();
        });
  }

  Future<Void> respondWithText(String text) {
    RegistryResponses.send(http.response(), 200, text.getBytes(UTF_8));
    return Future.succeededFuture();
  }

  /** 0 for anything else. */
  private static int positive(String text) {
    long number = NUMBER.matcher(text).matches() ? Long.parseLong(text) : 0;
    return number > Integer.MAX_VALUE ? 0 : (int) number;
  }
}
