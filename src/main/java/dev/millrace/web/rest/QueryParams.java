package dev.millrace.web.rest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.millrace.json.JsonValue;
import dev.millrace.metadata.Topic;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebError;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A URL's query parameters. */
public record QueryParams(Map<String, String> values) {
  /** The cache-busting parameter that scripts add. */
  private static final String IGNORED = "_";

  /** Rejects an unknown parameter, since a misspelt filter would otherwise return every record. */
  static QueryParams parse(@Nullable String query, String... known) {
    Map<String, String> values = new HashMap<>();
    for (String pair : query == null ? new String[0] : query.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      String name = decode(parts[0]);
      if (pair.isEmpty() || name.equals(IGNORED)) {
        continue;
      }
      if (!List.of(known).contains(name)) {
        throw WebError.badRequest(
            "There is no parameter %s; this route takes %s"
                .formatted(JsonValue.quote(name), String.join(", ", known)));
      }
      if (values.put(name, parts.length == 2 ? decode(parts[1]) : "") != null) {
        throw WebError.badRequest("The parameter " + name + " is given twice");
      }
    }
    return new QueryParams(values);
  }

  @Nullable String filter() {
    return values.get("filter");
  }

  public boolean flag(String name) {
    return switch (values.getOrDefault(name, "false")) {
      case "true", "" -> true;
      case "false" -> false;
      default -> throw WebError.badRequest(name + " must be true or false");
    };
  }

  Optional<Long> number(String name, long min, long max) {
    return find(name)
        .map(text -> text.matches("\\d{1,19}") ? text.replaceFirst("^0+(?=.)", "") : "null")
        .map(json -> JsonValue.parse(json.getBytes(UTF_8), name).wholeNumber(min, max));
  }

  /** The requested partition, or else all of them. */
  List<Integer> partitions(Topic topic) {
    int count = topic.partitions().size();
    return number("partition", 0, count - 1L)
        .map(index -> List.of(index.intValue()))
        .orElseGet(() -> IntStream.range(0, count).boxed().toList());
  }

  /**
   * {@code offsets} overrides the other start parameters, so that a pager can append it to its
   * first URL.
   */
  StartPosition from(StartPosition byDefault) {
    List<StartPosition> given =
        Stream.<Optional<StartPosition>>of(
                find("from").map(OffsetJson::namedPosition),
                number("time", 0, Long.MAX_VALUE).map(StartPosition.Time::new),
                number("last", 0, Long.MAX_VALUE).map(StartPosition.Last::new))
            .flatMap(Optional::stream)
            .toList();
    if (given.size() > 1) {
      throw WebError.badRequest("Give only one of from, time and last");
    }
    StartPosition from = given.isEmpty() ? byDefault : given.get(0);
    Optional<ViewToken> view = find("view").flatMap(OffsetJson::viewToken);
    if (!values.containsKey("offsets")) {
      if (values.containsKey("topicId")) {
        throw WebError.badRequest("topicId goes only with offsets");
      }
      if (view.isPresent() && !(from instanceof StartPosition.Snapshot)) {
        throw WebError.badRequest("view goes only with offsets; a view begins with from=snapshot");
      }
      return from;
    }
    var position = new StartPosition.Offsets(offsets("offsets"), topicId());
    return view.isPresent() || from instanceof StartPosition.Snapshot
        ? new StartPosition.View(position, view.orElse(ViewToken.UNKNOWN))
        : position;
  }

  /** Empty if the parameter is left out. */
  Map<Integer, Long> offsets(String name) {
    return find(name)
        .map(json -> OffsetJson.offsets(JsonValue.parse(json.getBytes(UTF_8), name)))
        .orElse(Map.of());
  }

  @Nullable UUID topicId() {
    return find("topicId").map(OffsetJson::topicId).orElse(null);
  }

  boolean isNewestFirst() {
    return switch (values.getOrDefault("order", "oldest")) {
      case "newest" -> true;
      case "oldest" -> false;
      default -> throw WebError.badRequest("order must be oldest or newest");
    };
  }

  boolean isFromSnapshot() {
    return "snapshot".equals(values.get("from"));
  }

  private Optional<String> find(String name) {
    return Optional.ofNullable(values.get(name));
  }

  private static String decode(String text) {
    byte[] bytes = decodeBytes(text);
    if (bytes == null || !Utf8.isWellFormed(bytes)) {
      throw WebError.badRequest("The query is not URL-encoded UTF-8");
    }
    return new String(bytes, UTF_8);
  }

  /**
   * Null for a wrong escape. A request line arrives as Latin-1, and curl sends UTF-8 in it
   * unescaped.
   */
  static byte @Nullable [] decodeBytes(String text) {
    try {
      return hasSignedEscape(text)
          ? null
          : URLDecoder.decode(text, ISO_8859_1).getBytes(ISO_8859_1);
    } catch (IllegalArgumentException wrongEscape) {
      return null;
    }
  }

  /** {@link URLDecoder} takes a sign for a digit. */
  private static boolean hasSignedEscape(String text) {
    return text.contains("%+") || text.contains("%-");
  }
}
