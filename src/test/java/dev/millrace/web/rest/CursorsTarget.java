package dev.millrace.web.rest;

import static dev.millrace.fuzz.Oracles.BAD_REQUEST;
import static dev.millrace.fuzz.Oracles.allocatingAtMost;
import static dev.millrace.fuzz.Oracles.unlessRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Jackson;
import dev.millrace.fuzz.Target;
import dev.millrace.stream.seek.StartPosition;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.math.BigInteger;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** The positions that HTTP clients send back: an event's id, and a URL's query. */
public final class CursorsTarget implements Target {
  private static final String[] PARAMETERS = {
    "from", "time", "last", "offsets", "topicId", "filter", "raw", "limit", "view"
  };

  @Override
  public List<byte[]> seeds() {
    var topic = new UUID(-1, 2);
    return Stream.of(
            "1" + new EventId(topic, Map.of(0, 42L, 2, Long.MAX_VALUE)),
            "0from=snapshot&offsets={\"0\":5,\"12\":0}&topicId=" + topic,
            "0" + encoded(Map.of("offsets", "{\"1\": 7}", "filter", "key == 'é'")),
            "0time=1700000000000&raw&_=1",
            "0last=007&limit=10&raw=false",
            "12.AAAAAAAAAAEAAAAAAAAAAg.1_-_5-z.16.0",
            "0offsets={}&view=1_-9",
            "0from=earliest",
            "0from=latest")
        .map(text -> text.getBytes(ISO_8859_1))
        .toList();
  }

  @Override
  public void run(Choices input) throws IOException {
    boolean isEventId = input.flag();
    // As a request's line and headers arrive.
    String text = new String(input.rest(), ISO_8859_1);
    // Each byte can be a parameter, and Jazzer's own hooks allocate too.
    long budget = 50_000 + 4000L * text.length();
    if (isEventId) {
      StartPosition from =
          allocatingAtMost(budget, () -> unlessRefused(BAD_REQUEST, () -> EventId.parse(text)));
      if (from instanceof StartPosition.View view) {
        var id = new EventId(view.at().topicId(), view.at().offsets());
        id.setViewToken(view.token());
        assertEquals(view, EventId.parse(id.toString()));
      } else if (from != null) {
        checkEventId(text, (StartPosition.Offsets) from);
      }
    } else {
      QueryParams query =
          allocatingAtMost(
              budget, () -> unlessRefused(BAD_REQUEST, () -> QueryParams.parse(text, PARAMETERS)));
      if (query != null) {
        assertEquals(query, QueryParams.parse(encoded(query.values()), PARAMETERS));
        assertEquals(asNettyReads(text), query.values());
        checkValues(query);
      }
    }
  }

  private static void checkEventId(String text, StartPosition.Offsets position) {
    assertEquals(text.chars().filter(c -> c == '.').count() - 1, position.offsets().size());
    assertTrue(position.offsets().values().stream().allMatch(offset -> offset >= 0));
    assertEquals(
        position, EventId.parse(new EventId(position.topicId(), position.offsets()).toString()));
  }

  private static void checkValues(QueryParams query) throws IOException {
    Map<String, String> given = query.values();
    unlessRefused(BAD_REQUEST, () -> query.flag("raw"));
    Long limit = unlessRefused(BAD_REQUEST, () -> query.number("limit", 1, 100).orElse(null));
    if (limit != null) {
      assertEquals(new BigInteger(given.get("limit")), BigInteger.valueOf(limit));
      assertTrue(limit >= 1 && limit <= 100);
    }
    StartPosition from = unlessRefused(BAD_REQUEST, () -> query.from(new StartPosition.Latest()));
    if (from != null && given.containsKey("offsets")) {
      var position =
          from instanceof StartPosition.View view ? view.at() : (StartPosition.Offsets) from;
      Map<String, Long> expected = new HashMap<>();
      Jackson.tree(given.get("offsets").getBytes(UTF_8))
          .properties()
          .forEach(entry -> expected.put(entry.getKey(), entry.getValue().longValue()));
      assertEquals(expected.size(), position.offsets().size());
      position.offsets().forEach((index, at) -> assertEquals(expected.get(index.toString()), at));
    } else if (from instanceof StartPosition.Time time) {
      assertEquals(Long.parseLong(given.get("time")), time.epochMs());
    } else if (from instanceof StartPosition.Last last) {
      assertEquals(Long.parseLong(given.get("last")), last.count());
    }
  }

  private static Map<String, String> asNettyReads(String query) {
    Map<String, String> values = new HashMap<>();
    String kept = query.replace("#", "%23").replaceAll("(?<=^|&)(_|%5[fF])(=[^&]*)?(?=&|\\z)", "");
    new QueryStringDecoder(kept, ISO_8859_1, false, Integer.MAX_VALUE, true)
        .parameters()
        .forEach(
            (name, all) -> values.put(name, new String(all.get(0).getBytes(ISO_8859_1), UTF_8)));
    return values;
  }

  private static String encoded(Map<String, String> values) {
    return values.entrySet().stream()
        .map(entry -> entry.getKey() + "=" + URLEncoder.encode(entry.getValue(), UTF_8))
        .sorted()
        .collect(joining("&"));
  }
}
