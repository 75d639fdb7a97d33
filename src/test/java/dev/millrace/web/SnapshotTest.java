package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotTest extends WebTestBase {
  private static final String CHANGES =
      "{'key':'a','value':1},{'key':'b','value':2},{'value':3},{'key':'c'},{'key':'a','value':4},{'key':'c','value':5},{'key':'b'}";

  @Test
  void givesEachKeysNewestRecordThenAllThatFollows() {
    String topic = broker.topic(3);
    http.produce(topic, CHANGES);
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot'");
    assertThat(values(client.take(2))).containsExactlyInAnyOrder(4, 5);
    client.expectNothingUpTo(7);
    http.produce(topic, "{'key':'a','value':6},{'key':'a'}");
    assertThat(client.take(2))
        .extracting(record -> record.has("value"))
        .containsExactly(true, false);
  }

  @Test
  void aKeyThatChangedItsPartitionIsShownOnceOrNotAtAll() {
    String topic = broker.topic(2);
    http.produce(
        topic,
        """
        {'key':'up','partition':0,'timestamp':1,'value':-1},
        {'key':'up','partition':1,'timestamp':2,'value':1},
        {'key':'down','partition':1,'timestamp':1,'value':-2},
        {'key':'down','partition':0,'timestamp':2,'value':2},
        {'key':'gone up','partition':0,'timestamp':1,'value':-3},
        {'key':'gone up','partition':1,'timestamp':2},
        {'key':'gone down','partition':1,'timestamp':1,'value':-4},
        {'key':'gone down','partition':0,'timestamp':2},
        {'key':'back up','partition':0,'timestamp':1},
        {'key':'back up','partition':1,'timestamp':2,'value':3},
        {'key':'back down','partition':1,'timestamp':1},
        {'key':'back down','partition':0,'timestamp':2,'value':4},
        {'key':'late','partition':0,'timestamp':2},
        {'key':'late','partition':0,'timestamp':1,'value':5}
        """);
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot'");
    assertThat(values(client.take(5))).containsExactlyInAnyOrder(1, 2, 3, 4, 5);
    client.expectNothingUpTo(14);

    List<Integer> paged = new ArrayList<>();
    JsonNode page = null;
    do {
      String offsets =
          page == null
              ? ""
              : "&offsets=" + URLEncoder.encode(page.get("offsets").toString(), UTF_8);
      page = http.get("/v1/topics/" + topic + "/records?from=snapshot&limit=2" + offsets).json(200);
      page.get("records").forEach(record -> paged.add(record.path("value").asInt()));
    } while (!page.get("offsets").equals(page.get("ends")));
    assertThat(paged).containsExactlyInAnyOrder(1, 2, 3, 4, 5);
  }

  @Test
  void filtersTheNewestRecordAndNotAnOlderOne() {
    String topic = broker.topic(1);
    http.produce(topic, CHANGES);
    TestWebSocketClient client =
        client().subscribe(topic, "'from':'snapshot','filter':'value != 4'");
    assertThat(values(client.take(1))).containsExactly(5);
    client.expectNothingUpTo(7);
  }

  @Test
  void aSlowReaderGetsTheSnapshotAsOfItsStart() {
    String topic = topicOf(1, 3000);
    http.produce(topic, numbered(0, 2998));
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot','credit':1");
    assertThat(values(client.take(1))).containsExactly(2998);
    http.produce(topic, "{'key':'5','value':-1}");
    assertThat(values(client.send("credit", "'records':9999").take(3000)))
        .startsWith(2999, 0, 1)
        .contains(5)
        .endsWith(2997, -1);
  }

  @Test
  void anEmptyTopicGoesLive() {
    String topic = broker.topic(2);
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot'");
    http.produce(topic, numbered(0, 4));
    assertThat(values(client.take(4))).containsExactlyInAnyOrder(0, 1, 2, 3);
  }
}
