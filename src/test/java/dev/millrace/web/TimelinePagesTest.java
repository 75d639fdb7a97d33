package dev.millrace.web;

import static dev.millrace.web.TestJson.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Pages are one timeline, whichever way and however they are cut. Values count in its order. */
@Timeout(120)
class TimelinePagesTest extends WebTestBase {
  private static final long TIME = System.currentTimeMillis();

  @Test
  void recordsThatWereDealtOutInTurnComeInTurnThoughTheirTimesAreEqual() {
    String topic = write(3, 6000, n -> record(n, n % 3, n / 1000));
    assertThat(values(pages(topic, "", 3))).isEqualTo(range(0, 300));
    assertThat(values(pages(topic, "time=" + (TIME + 2), 3))).isEqualTo(range(2000, 2300));
    assertThat(values(pages(topic, "order=newest&time=" + (TIME + 2), 2)))
        .isEqualTo(Lists.reverse(range(1800, 2000)));
    assertBothWays(topic, "limit=997", range(0, 6000));
  }

  @Test
  void skewedPartitionsAndFiltersLeaveNoHoles() {
    var random = new Random(1);
    String topic = write(24, 3000, n -> record(n, n % 10 == 0 ? random.nextInt(23) : 5, n));
    assertBothWays(topic, "limit=211", range(0, 3000));
    assertBothWays(
        topic, "limit=2&filter=" + encode("value % 701 == 0"), List.of(0, 701, 1402, 2103, 2804));
  }

  @Test
  void aFilterIsNotSearchedFurtherThanThePageReaches() {
    String topic = write(2, 50_000, n -> record(n, n % 2, n));
    String query = "limit=5&filter=" + encode("partition == 0");
    assertThat(page(topic, query).at("/offsets/1").asLong()).isLessThan(25_000);
    assertThat(page(topic, query + "&order=newest").at("/offsets/1").asLong()).isPositive();
  }

  @Test
  void timesOutOfOrderKeepEachPartitionsOrderAndDoNotDependOnThePageSize() {
    var random = new Random(2);
    String topic = write(4, 400, n -> record(n, n % 4, n + random.nextInt(60)));
    for (String order : List.of("oldest", "newest")) {
      List<Integer> read = values(pages(topic, "limit=13&order=" + order));
      assertThat(read).isEqualTo(values(pages(topic, "limit=400&order=" + order)));
      List<Integer> forwards = order.equals("oldest") ? read : Lists.reverse(read);
      for (int partition : range(0, 4)) {
        assertThat(forwards.stream().filter(n -> n % 4 == partition))
            .isEqualTo(range(0, 100).stream().map(n -> 4 * n + partition).toList());
      }
    }
  }

  @Test
  void largeRecordsCutAPageShortAtOnePointInTime() {
    String topic = broker.topic(6);
    String large = "{'key':'" + "x".repeat(900_000) + "',";
    for (int n = 0; n < 16; n++) {
      String record = record(n, n % 2 == 0 ? n / 2 % 3 : 5, n);
      http.produce(topic, n % 2 == 0 ? large + record.substring(1) : record);
    }
    assertThat(values(pages(topic, "", 1))).isEqualTo(range(0, 9));
    assertBothWays(topic, "", range(0, 16));
  }

  @Test
  void markersAndAbortedRecordsTakeNoPlace() {
    String topic = broker.topic(3);
    KafkaProducer<String, String> producer = broker.producer(Map.of("transactional.id", "t"));
    producer.initTransactions();
    for (int round = 0; round < 6; round++) {
      producer.beginTransaction();
      for (int n : range(round / 2 * 200, round / 2 * 200 + 200)) {
        String value = round % 2 == 0 ? "" + n : "-1";
        var unused = producer.send(new ProducerRecord<>(topic, n / 70 % 3, TIME + n, "k", value));
      }
      producer.flush();
      if (round % 2 == 0) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }
    await().untilAsserted(() -> assertBothWays(topic, "limit=47", range(0, 600)));
  }

  @Test
  void theGapsOfCompactionAreCrossed() {
    String topic = broker.topic(2, "cleanup.policy", "compact");
    IntFunction<String> keyed =
        n -> "{'key':'" + (n % 999 == 0 ? n : -1 - n % 2) + "'," + record(n, n % 2, n).substring(1);
    http.produce(topic, IntStream.range(0, 3000).mapToObj(keyed).collect(joining(",")));
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'max.compaction.lag.ms':'1'}}")
        .json(200);
    await().atMost(Duration.ofSeconds(60)).until(() -> page(topic, "").get("records").size() == 6);
    assertBothWays(topic, "limit=1", List.of(0, 999, 1998, 2997, 2998, 2999));
  }

  @Test
  void untilEndsTheRangeAndWhatRetentionTookOfItIsAGap() {
    String topic = write(2, 20, n -> record(n, n % 2, n));
    String until = "until=" + encode("{\"0\":2,\"1\":3}");
    assertThat(values(pages(topic, until))).containsExactly(0, 1, 2, 3, 5);
    assertThat(values(pages(topic, until + "&order=newest&partition=1&limit=2")))
        .containsExactly(19, 17, 15, 13, 11, 9, 7);
    deleteBefore(topic, 8);
    assertThat(page(topic, "order=newest").get("gaps")).isEmpty();
    assertThat(page(topic, until + "&order=newest").get("gaps"))
        .isEqualTo(TestJson.of("[{'partition':0,'from':2,'to':8}]"));
  }

  @Test
  void aRangeThatIsEmptyHasItsOffsetsAtItsEnds() {
    String topic = write(2, 20, n -> record(n, n % 2, n));
    deleteBefore(topic, 8);
    for (String query :
        List.of(
            "until=" + encode("{\"0\":2}"),
            "order=newest&until=" + encode("{\"1\":50}"),
            "order=newest&offsets=" + encode("{\"0\":3,\"1\":5}"))) {
      JsonNode page = page(topic, query);
      assertThat(page.get("offsets")).as(query).isEqualTo(page.get("ends"));
    }
  }

  @Test
  void manyPartitionsAreMergedWhetherRecordsAreSpreadOrComeInRuns() {
    var random = new Random(3);
    String topic =
        write(150, 4000, n -> record(n, n < 2000 ? random.nextInt(150) : n / 300 * 7, n));
    assertThat(values(pages(topic, "limit=40", 2))).isEqualTo(range(0, 80));
    assertBothWays(topic, "limit=700", range(0, 4000));
  }

  @Test
  void eachRecordThatAFilterFailsOnIsCountedOnOnePage() {
    String topic = write(3, 300, n -> n % 3 == 0 ? "{'text':'x'}" : record(n, n % 2, n));
    for (String order : List.of("oldest", "newest")) {
      String query = "limit=17&order=" + order + "&filter=" + encode("value % 2 >= 0");
      assertThat(
              responses(topic, query, 99).stream()
                  .mapToInt(p -> p.path("unevaluated").asInt())
                  .sum())
          .isEqualTo(100);
    }
  }

  @Test
  void aParameterIsNeverTakenForAnother() {
    String path = "/v1/topics/" + broker.topic(1) + "/records?";
    for (String query :
        List.of(
            "limit=1e3",
            "last=1.5",
            "time=-1",
            "time=2020-01-01",
            "time=",
            "partition=0x0",
            "last=99999999999999999999",
            "order=desc",
            "from=snapshot&order=newest",
            "until=5",
            "until=" + encode("{\"1\":0}"),
            "offsets=" + encode("{\"0\":1e3}"),
            "offsets=" + encode("{\"0\":0,\"0\":0}"))) {
      http.get(path + query).error(400, "bad_request");
    }
    http.call("POST", path + "partition=0", "{'records':[{}]}").error(400, "bad_request");
  }

  @Test
  void aWriteThatNamesItsTopicsIdNeitherMakesItAgainNorGoesToItsSuccessor() {
    String topic = broker.topic(1);
    String path = "/v1/topics/" + topic;
    String write = path + "/records?topicId=" + page(topic, "").get("topicId").asText();
    http.call("POST", write, "{'records':[{}]}").json(200);
    http.recreate(topic);
    http.call("POST", write, "{'records':[{}]}").error(404, "unknown_topic");
    assertThat(page(topic, "").get("records")).isEmpty();
    http.call("DELETE", path, "");
    http.call("POST", write, "{'records':[{}]}").error(404, "unknown_topic");
    http.get(path).error(404, "unknown_topic");
  }

  private void assertBothWays(String topic, String query, List<Integer> expected) {
    assertThat(values(pages(topic, query))).isEqualTo(expected);
    assertThat(values(pages(topic, query + "&order=newest"))).isEqualTo(Lists.reverse(expected));
  }

  private String write(int partitions, int count, IntFunction<String> record) {
    String topic = broker.topic(partitions);
    for (List<Integer> part : Lists.partition(range(0, count), 5000)) {
      http.produce(topic, part.stream().map(record::apply).collect(joining(",")));
    }
    return topic;
  }

  private static String record(int value, int partition, long ms) {
    return "{'value':" + value + ",'partition':" + partition + ",'timestamp':" + (TIME + ms) + "}";
  }

  private List<JsonNode> pages(String topic, String query) {
    return pages(topic, query, Integer.MAX_VALUE);
  }

  private List<JsonNode> pages(String topic, String query, int most) {
    List<JsonNode> records = new ArrayList<>();
    responses(topic, query, most).forEach(page -> page.get("records").forEach(records::add));
    return records;
  }

  private List<JsonNode> responses(String topic, String query, int most) {
    JsonNode page = page(topic, query);
    List<JsonNode> pages = new ArrayList<>(List.of(page));
    while (pages.size() < most && !page.get("offsets").equals(page.get("ends"))) {
      page = page(topic, query + "&offsets=" + encode(page.get("offsets").toString()));
      pages.add(page);
    }
    return pages;
  }

  private JsonNode page(String topic, String query) {
    return http.get("/v1/topics/" + topic + "/records?" + query).json(200);
  }

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
