package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.range;
import static dev.millrace.web.TestJson.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a view is sent in the cases that {@link ViewModelTest} meets only by chance, or never. */
class ViewsTest extends WebTestBase {
  @Test
  void aKeyThatStopsMatchingIsRetractedAndOthersAreNeverNamed() {
    String topic = broker.topic(1);
    http.produce(topic, "{'key':'a','value':1},{'key':'b','value':1},{'key':'hidden','value':2}");
    TestWebSocketClient client =
        client().subscribe(topic, "'from':'snapshot','filter':'value == 1'");
    client.take(2);
    http.produce(
        topic,
        "{'key':'hidden'},{'key':'a','timestamp':5,'value':2,'headers':[{'name':'h'}]},{'key':'a','value':3},{'key':'b','timestamp':6}");

    assertThat(client.take(2))
        .containsExactly(
            TestJson.of("{'partition':0,'offset':4,'timestamp':5,'key':'a','retracted':true}"),
            TestJson.of("{'partition':0,'offset':6,'timestamp':6,'key':'b','retracted':true}"));
  }

  @Test
  void retentionRetractsAKeysNewestRecordOnly() {
    String topic = topicOf(1, 2);
    http.produce(topic, "{'key':'0','value':2}");
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot'");
    client.take(2);
    deleteBefore(topic, 2);

    JsonNode retraction = client.take(1).get(0);
    assertThat(retraction.get("key").asText()).isEqualTo("1");
    assertThat(retraction.get("retracted").asBoolean()).isTrue();
    client.expectNothing();
  }

  @Test
  void theWholeSnapshotComesBeforeAnyChange() {
    String topic = broker.topic(2);
    http.produce(topic, numbered(0, 3000).replace("{", "{\"partition\":1,"));
    TestWebSocketClient client = client().subscribe(topic, "'from':'snapshot','credit':1");
    client.take(1);
    http.produce(topic, "{'key':'new','partition':0,'value':-1}");
    http.get("/v1/topics/" + topic + "/keys/new").json(200);

    assertThat(values(client.send("credit", "'records':9999").take(3000))).endsWith(2999, -1);
  }

  @Test
  void aReaderHearsThatItHasPassedARecordBeforeAnotherPartitionBringsItOut() {
    String topic = broker.topic(3);
    http.produce(topic, "{'key':'a','partition':2,'timestamp':9,'value':0}");
    String token = viewToken(topic, "'from':'snapshot'");
    http.produce(topic, "{'key':'a','partition':0,'timestamp':1,'value':1}");
    http.produce(topic, "{'key':'a','partition':1,'timestamp':5,'value':2}");
    http.produce(topic, "{'key':'a','partition':2,'timestamp':2,'value':3}");

    TestWebSocketClient reader =
        client().subscribe(topic, "'from':{'offsets':{'0':0,'1':0,'2':1},'view':'" + token + "'}");
    long[] next = new long[3];
    JsonNode message = receiveRecords(reader, next);

    // A resume from before it would not be told when that record expires.
    assertThat(message.at("/records/0/value").asInt()).isEqualTo(2);
    assertThat(next[1]).isOne();
  }

  @Test
  void andSoDoesALiveOneBeforeARecordThatWinsOnlyBecauseOfIt() {
    String topic = broker.topic(2);
    http.produce(topic, "{'key':'a','partition':0,'timestamp':9,'value':0}");
    http.produce(topic, "{'key':'a','partition':1,'timestamp':5,'value':0}");
    TestWebSocketClient reader =
        client().subscribe(topic, "'from':'snapshot','filter':'value == 1'");
    http.produce(topic, "{'key':'b','partition':1,'value':1}");
    reader.take(1);
    http.produce(topic, "{'key':'a','partition':0,'timestamp':1,'value':0}");
    http.get("/v1/topics/" + topic + "/keys/a").json(200);
    http.produce(topic, "{'key':'a','partition':1,'timestamp':6,'value':1}");

    long[] next = new long[2];
    JsonNode message = receiveRecords(reader, next);
    assertThat(message.at("/records/0/key").asText()).isEqualTo("a");
    assertThat(next[0]).isEqualTo(2);
  }

  @Test
  void aTokenOfAnotherFilterLeadsToAReset() {
    String topic = topicOf(1, 4);
    String token = viewToken(topic, "'from':'snapshot','filter':'value < 2'");
    String from = "'from':{'offsets':{'0':4},'view':'" + token + "'}";

    TestWebSocketClient same = client().subscribe(topic, from + ",'filter':'value < 2'");
    TestWebSocketClient other = client().subscribe(topic, from + ",'filter':'value >= 2'");
    other.expect("reset");
    assertThat(values(other.take(2))).containsExactly(2, 3);
    http.produce(topic, "{'key':'new','value':0}");
    assertThat(values(same.take(1))).containsExactly(0);
  }

  @Test
  void aTokenOfATopicThatWasMadeAnewLeadsToAReset() {
    String topic = topicOf(1, 3);
    var view = new PagedView(http, topic, 100, true);
    view.catchUp();
    http.recreate(topic);
    http.produce(topic, numbered(10, 15));

    assertThat(view.catchUp()).isEqualTo(range(10, 15));
  }

  @Test
  void aPositionPastTheEndIsResetAndAMalformedTokenIsRefused() {
    String topic = topicOf(1, 2);
    var events = new TestEventSource(this, topic, "view=true&offsets=%7B%220%22:9%7D", "");
    assertThat(events.next("reset").at("/ends/0").asInt()).isEqualTo(2);
    assertThat(events.next(null).get("value").asInt()).isZero();

    for (String token : List.of("2-", "1-_x", "1-_-zzzzzzzzzzzzzzzz", "1")) {
      client()
          .send("subscribe", "'topic':'%s','from':{'offsets':{},'view':'%s'}", topic, token)
          .expectError("bad_request");
    }
  }

  @Test
  void aMemberTakesOverInMidSnapshotAndAnotherFilterResetsTheGroup() {
    String topic = topicOf(1, 4);
    http.produce(topic, "{'key':'2','value':4}");
    String fields = "'from':'snapshot','group':'takeover'";
    TestWebSocketClient first = client().subscribe(topic, fields + ",'credit':2");
    first.expect("assigned");
    assertThat(values(first.take(2))).containsExactly(0, 1);
    first.send("commit", "'offsets':{'0':2}").expect("committed");
    first.send("unsubscribe", "").expect("unsubscribed");
    http.produce(topic, "{'key':'0'}");

    TestWebSocketClient second = client().subscribe(topic, fields);
    second.expect("assigned");
    assertThat(second.take(3))
        .extracting(record -> record.get("key").asText() + record.path("value"))
        .containsExactly("33", "24", "0");
    second.send("commit", "'offsets':{'0':6}").expect("committed");
    second.send("unsubscribe", "").expect("unsubscribed");
    await().until(() -> http.get("/v1/groups/takeover").json(200).get("members").isEmpty());

    TestWebSocketClient third = client().subscribe(topic, fields + ",'filter':'value > 3'");
    third.expect("assigned");
    third.expect("reset");
    assertThat(values(third.take(1))).containsExactly(4);
  }

  @Test
  void aGroupWithoutOffsetsIsToldToBeginAfreshUntilItHasCommitted() {
    String topic = broker.topic(2);
    http.produce(topic, "{'key':'a','partition':0,'value':1}");

    assertThat(freshOfOneVisit(topic, 0)).isEqualTo("[0,1]");
    assertThat(freshOfOneVisit(topic, 1)).isEqualTo("[0,1]");
    assertThat(freshOfOneVisit(topic, 1)).as("not in the empty partition either").isEmpty();
    assertThat(http.call("DELETE", "/v1/groups/afresh", null).status()).isEqualTo(204);
    assertThat(freshOfOneVisit(topic, 1)).isEqualTo("[0,1]");
  }

  private String viewToken(String topic, String fields) {
    return client()
        .send("subscribe", "'topic':'%s',%s", topic, fields)
        .expect("subscribed")
        .get("view")
        .asText();
  }

  /** Fills {@code next} with the progress that each partition reports before the records come. */
  private static JsonNode receiveRecords(TestWebSocketClient reader, long[] next) {
    JsonNode message = reader.receive();
    for (; message.path("records").isEmpty(); message = reader.receive()) {
      next[message.get("partition").asInt()] = message.get("next").asLong();
    }
    return message;
  }

  private String freshOfOneVisit(String topic, int committed) {
    TestWebSocketClient member =
        client().subscribe(topic, "'from':'snapshot','group':'afresh','credit':0");
    String fresh = member.expect("assigned").path("fresh").toString();
    member.send("commit", "'offsets':{'0':%d}", committed).expect("committed");
    member.send("unsubscribe", "").expect("unsubscribed");
    await().until(() -> http.get("/v1/groups/afresh").json(200).get("members").isEmpty());
    return fresh;
  }

  @Test
  void aKeyThatMovesBetweenMembersGivesOneOfThemAllPartitionsAndAReset() {
    String topic = broker.topic(2);
    String fields = "'from':'snapshot','group':'moving'";
    TestWebSocketClient first = client().subscribe(topic, fields);
    first.expect("assigned");
    TestWebSocketClient second = client().subscribe(topic, fields);
    first.expect("revoke");
    first.send("release", "").expect("assigned");
    second.expect("assigned");
    http.produce(topic, "{'key':'a','partition':0,'timestamp':1,'value':1}");
    assertThat(values(first.take(1))).containsExactly(1);
    http.produce(topic, "{'key':'b','partition':1}");
    first.send("commit", "'offsets':{'0':1}").expect("committed");
    second.send("commit", "'offsets':{'1':1}").expect("committed");

    http.produce(topic, "{'key':'a','partition':1,'timestamp':2,'value':2}");
    second.expect("revoke");
    assertThat(second.send("release", "").expect("assigned").get("partitions")).isEmpty();
    first.expectError("unavailable");

    assertThat(second.expect("assigned").get("reset")).hasSize(2);
    second.expect("reset");
    assertThat(values(second.take(1))).containsExactly(2);
    assertThat(first.subscribe(topic, fields).expect("assigned").get("partitions")).isEmpty();
  }

  @Test
  void pagesGetPastMoreRetractionsThanAPageHolds() {
    String topic = topicOf(1, 12);
    var withToken = new PagedView(http, topic, 3, true);
    var without = new PagedView(http, topic, 3, false);
    assertThat(withToken.catchUp()).isEqualTo(without.catchUp()).hasSize(12);
    deleteBefore(topic, 5);

    assertThat(withToken.catchUp()).isEqualTo(range(5, 12));
    assertThat(withToken.resets).isZero();
    // Its last page ends where the other reader's does, which has not heard of the deletion.
    assertThat(new PagedView(http, topic, 3, false).catchUp()).isEqualTo(range(5, 12));
    assertThat(without.catchUp()).isEqualTo(range(5, 12));
  }

  @Test
  void aReaderIsToldOnHowManyRecordsItsFilterFailed() {
    String topic = broker.topic(1);
    http.produce(topic, "{'key':'a','value':'x'},{'key':'b','value':2}");
    assertThat(
            http.get("/v1/topics/" + topic + "/records?from=snapshot&filter=value%3E1")
                .json(200)
                .get("unevaluated")
                .asInt())
        .isOne();

    TestWebSocketClient client =
        client().subscribe(topic, "'from':'snapshot','filter':'value > 1'");
    assertThat(client.receive().has("view")).as("a token with the leader's epoch").isTrue();
    assertThat(client.receive().get("unevaluated").asInt()).isOne();
    client.take(1);
    http.produce(topic, "{'key':'a'},{'key':'c','value':'y'}");
    assertThat(client.receive().get("unevaluated").asInt()).isEqualTo(2);
  }

  @Test
  void liveRecordsReachExactlyTheirReadersPastEveryBoundOfTheIndex() {
    String topic = broker.topic(1);
    List<String> filters = new ArrayList<>();
    for (int n = 0; n < 40; n++) {
      filters.add("key == \\\"k%d\\\"".formatted(n));
      filters.add("key.startsWith(\\\"k%d\\\") && value.n == %d.0".formatted(n, n));
      filters.add("value.f%d == true".formatted(n));
      filters.add("value.all == 1 && value.n + 0 == " + n);
      filters.add("key.matches(\\\"^k%d$\\\")".formatted(n));
    }
    String records =
        IntStream.range(0, 40)
            .mapToObj(n -> "{'key':'k%d','value':{'all':1,'n':%d,'f%d':true}}".formatted(n, n, n))
            .collect(Collectors.joining(","));
    Map<String, TestWebSocketClient> clients = Map.of("latest", client(), "snapshot", client());
    clients.forEach(
        (from, client) -> {
          for (int i = 0; i < filters.size(); i++) {
            client.sendText(
                TestJson.text(
                    "{'op':'subscribe','id':'%d','topic':'%s','from':'%s','filter':'%s'}",
                    i, topic, from, filters.get(i)));
          }
          filters.forEach(unused -> client.expect("subscribed"));
        });
    http.produce(topic, records);

    for (TestWebSocketClient client : clients.values()) {
      Map<Integer, JsonNode> got = new HashMap<>();
      while (got.size() < filters.size()) {
        JsonNode message = client.expect("records");
        assertThat(got.put(message.get("id").asInt(), message.get("records"))).isNull();
      }
      got.forEach(
          (id, sent) ->
              assertThat(sent.findValuesAsText("key"))
                  .as(filters.get(id))
                  .containsExactly("k" + id / 5));
    }
  }

  @Test
  void stalledReadersHoldUpNoOtherSnapshot() {
    String topic = topicOf(1, 3000);
    for (int i = 0; i < 20; i++) {
      client().subscribe(topic, "'from':'snapshot','credit':1").take(1);
    }
    assertThat(values(client().subscribe(topic, "'from':'snapshot'").take(3000)))
        .isEqualTo(range(0, 3000));
  }
}
