package dev.millrace.web;

import static dev.millrace.web.TestJson.range;
import static dev.millrace.web.TestJson.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestTest extends WebTestBase {
  @Test
  void managesATopic() {
    String body =
        "{'name':'managed','partitions':2,'replicas':1,'settings':{'retention.ms':5000000,'segment.ms':'60000'}}";
    TestHttpClient.Response created = http.call("POST", "/v1/topics", body);
    assertThat(created.json(201).get("settings"))
        .isEqualTo(TestJson.of("{'retention.ms':'5000000','segment.ms':'60000'}"));
    http.call("POST", "/v1/topics", body).error(409, "topic_exists");
    String path = created.header("Location");
    http.produce("managed", "{'partition':1},{'partition':1}");
    assertThat(http.get(path).json(200).at("/logs/1/end").asInt()).isEqualTo(2);

    http.call("PATCH", path, "{'partitions':1,'settings':{'retention.ms':1}}")
        .error(400, "bad_request");
    assertThat(
            http.call("PATCH", path, "{'partitions':9,'settings':{'retension.ms':1}}")
                .error(400, "bad_request"))
        .contains("retension.ms");
    assertThat(http.get("/v1/topics").json(200).get("topics")).contains(created.json(201));
    JsonNode changed =
        http.call("PATCH", path, "{'partitions':3,'settings':{'segment.ms':null}}").json(200);
    assertThat(changed.get("partitions").asInt()).isEqualTo(3);
    assertThat(changed.get("settings")).isEqualTo(TestJson.of("{'retention.ms':'5000000'}"));

    assertThat(http.call("DELETE", path, null).status()).isEqualTo(204);
    http.call("DELETE", path, null).error(404, "unknown_topic");
  }

  @Test
  void listsInternalTopicsOnlyWhenAsked() {
    assertThat(http.get("/v1/topics").json(200).findValuesAsText("internal"))
        .doesNotContain("true");
    assertThat(http.get("/v1/topics?internal=true").json(200).findValuesAsText("internal"))
        .contains("true");
  }

  @Test
  void describesTheNode() {
    JsonNode cluster = http.get("/v1/cluster").json(200);
    assertThat(cluster.at("/nodes/0/node").asInt()).isEqualTo(1);
    assertThat(cluster.get("controller").asInt()).isEqualTo(1);
    assertThat(cluster.get("behind")).isEmpty();
    assertThat(cluster.at("/nodes/0/leaders")).isEqualTo(cluster.get("partitions"));
  }

  @Test
  void pagesCoverATopicExactlyOnce() {
    String topic = topicOf(3, 250);
    JsonNode first = page(topic, "");
    assertThat(first.get("records")).hasSize(100);
    assertThat(first.get("records").findValuesAsText("partition")).contains("0", "1", "2");
    assertThat(values(allPages(topic, "limit=7")))
        .containsExactlyInAnyOrderElementsOf(range(0, 250));
    assertThat(
            values(allPages(topic, "limit=2&filter=" + encode("value % 50 == 0 || key == 'é;&'"))))
        .containsExactlyInAnyOrder(0, 50, 100, 150, 200);
    assertThat(page(topic, "last=2").get("records")).hasSize(6);
    assertThat(page(topic, "from=latest").get("records")).isEmpty();
    assertThat(page(topic, "time=0&limit=1&raw=true").at("/records/0").has("text")).isTrue();
  }

  @Test
  void aSnapshotCanBePaged() {
    String topic = topicOf(2, 20);
    http.produce(topic, TestJson.numbered(5, 15) + ",{'key':'0'}");
    assertThat(values(allPages(topic, "from=snapshot&limit=4")))
        .containsExactlyInAnyOrderElementsOf(range(1, 20));
  }

  @Test
  void aPageEndsAtItsLimitOfBytes() {
    String topic = broker.topic(1);
    for (int i = 0; i < 7; i++) {
      http.produce(topic, "{'text':'" + "x".repeat(1_000_000) + "'}");
    }
    assertThat(page(topic, "").get("records")).hasSize(5);
    assertThat(allPages(topic, "limit=100")).hasSize(7);
  }

  @Test
  void aPageNamesItsGaps() {
    String topic = topicOf(1, 10);
    deleteBefore(topic, 8);
    JsonNode page = page(topic, "offsets=" + encode("{\"0\":3}"));
    assertThat(page.get("gaps")).isEqualTo(TestJson.of("[{'partition':0,'from':3,'to':8}]"));
    assertThat(page.get("records")).hasSize(2);
    http.recreate(topic);
    http.get(
            "/v1/topics/"
                + topic
                + "/records?offsets=%7B%7D&topicId="
                + page.get("topicId").asText())
        .error(404, "unknown_topic");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          GET  | /v1/nothing                                    |                 | 404 | not_found
          PUT  | /v1/topics/t                                   | {}              | 405 | bad_request
          POST | /health/live                                   | {}              | 405 | bad_request
          GET  | /v1/ws                                         |                 | 400 | bad_request
          GET  | /v1/topics/none/records                        |                 | 404 | unknown_topic
          GET  | /v1/topics/none/events                         |                 | 404 | unknown_topic
          GET  | /v1/topics/t/records?limit=0                   |                 | 400 | bad_request
          GET  | /v1/topics/t/records?limit=10001               |                 | 400 | bad_request
          GET  | /v1/topics/t/records?last=x                    |                 | 400 | bad_request
          GET  | /v1/topics/t/records?from=earliest&last=1      |                 | 400 | bad_request
          GET  | /v1/topics/t/records?filtre=deleted            |                 | 400 | bad_request
          GET  | /v1/topics/t/records?filter=%ff                |                 | 400 | bad_request
          GET  | /v1/topics/t/records?filter=value.             |                 | 400 | bad_filter
          GET  | /v1/topics/t/records?offsets=1                 |                 | 400 | bad_request
          GET  | /v1/topics/t/records?offsets=%7B%220%22:999%7D |                 | 400 | offset_out_of_range
          POST | /v1/topics/t/records                           | ``              | 400 | bad_request
          POST | /v1/topics/t/records                           | {'records':{}}  | 400 | bad_request
          POST | /v1/topics                                     | {'name':'a/b'}  | 400 | bad_request
          POST | /v1/topics                         | {'name':'r','replicas':3}   | 400 | bad_request
          """)
  void everyErrorHasACodeAndAMessage(
      String method, String path, String body, int status, String code) {
    http.produce("t", "{}");
    assertThat(http.call(method, path, body).error(status, code)).isNotBlank();
  }

  @Test
  void refusesWhatIsTooLargeOrUnreadableInTheSameForm() throws IOException {
    http.call("POST", "/v1/topics/t/records", " ".repeat(5 << 20)).error(413, "too_large");
    assertThat(http.call("PUT", "/v1/topics", null).header("Allow")).isEqualTo("GET, POST");
    for (String target :
        List.of("/v1/topics/%zz", "/v1/topics/t/records?filter=%zz", "/" + "x".repeat(65_600))) {
      assertThat(rawClient().request(target, "Host: localhost"))
          .contains(" 400 ", "application/json");
    }
    assertThat(rawClient().request("/v1/topics", "Accept: */*"))
        .contains(" 400 ", "application/json");
  }

  private List<JsonNode> allPages(String topic, String query) {
    List<JsonNode> records = new ArrayList<>();
    for (JsonNode page = page(topic, query);
        ;
        page = page(topic, query + "&offsets=" + encode(page.get("offsets").toString()))) {
      page.get("records").forEach(records::add);
      if (page.get("offsets").equals(page.get("ends"))) {
        return records;
      }
    }
  }

  private JsonNode page(String topic, String query) {
    return http.get("/v1/topics/" + topic + "/records?" + query).json(200);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
