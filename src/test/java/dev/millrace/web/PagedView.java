package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A view that is kept up by pages. */
final class PagedView {
  private final Map<String, Integer> held = new TreeMap<>();
  private final TestHttpClient http;
  private final String path;
  private final boolean sendsToken;
  private String position = "from=snapshot";
  int resets;

  PagedView(TestHttpClient http, String topic, int limit, boolean sendsToken) {
    this.http = http;
    this.sendsToken = sendsToken;
    path = "/v1/topics/" + topic + "/records?limit=" + limit;
  }

  /** Applies one page, and returns whether there is more. */
  boolean readPage() {
    JsonNode page = http.get(path + "&" + position).json(200);
    if (page.has("reset")) {
      resets++;
      held.clear();
    }
    for (JsonNode record : page.get("records")) {
      held.compute(
          record.get("key").asText(),
          (key, old) -> record.has("value") ? record.get("value").asInt() : null);
    }
    position =
        "offsets=%s&view=%s"
            .formatted(
                URLEncoder.encode(page.get("offsets").toString(), UTF_8),
                sendsToken ? page.get("view").asText() : "true");
    return page.get("more").asBoolean();
  }

  /** Reads to the end, and returns the values that it then holds. */
  List<Integer> catchUp() {
    for (int pages = 0; readPage(); pages++) {
      assertThat(pages).as("pages").isLessThan(100);
    }
    return held.values().stream().sorted().toList();
  }
}
