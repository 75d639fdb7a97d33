package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.range;
import static dev.millrace.web.TestJson.values;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.net.http.WebSocket;
import org.junit.jupiter.api.Test;

class GroupMembersTest extends WebTestBase {
  @Test
  void aStandbyGoesOnFromTheCommitThatWasSentJustBeforeTheClose() {
    String topic = topicOf(1, 10);
    TestWebSocketClient active = join(topic, "'name':'first'");
    assertThat(active.expect("assigned").get("offsets")).isEqualTo(TestJson.of("{'0':0}"));
    active.take(10);
    active.send("commit", "'offsets':{'0':4}").expect("committed");
    TestWebSocketClient standby = join(topic, "'name':'second'");
    assertThat(standby.expect("assigned").get("partitions")).isEmpty();
    assertThat(
            standby
                .send("commit", "'offsets':{'0':99}")
                .expectError("not_owner")
                .get("ended")
                .asBoolean())
        .isFalse();

    JsonNode group = http.get("/v1/groups/" + topic).json(200);
    assertThat(group.get("members"))
        .extracting(member -> member.get("name").asText() + " " + member.get("role").asText())
        .containsExactlyInAnyOrder("first active", "second standby");
    assertThat(group.at("/offsets/0/offset").asInt()).isEqualTo(4);
    assertThat(group.get("lag").asInt()).isEqualTo(6);
    assertThat(group.get("standbys").asInt()).isEqualTo(1);
    assertThat(http.get("/v1/groups").json(200).get("groups")).contains(group);

    active.send("commit", "'offsets':{'0':7}");
    TestBroker.get(active.socket.sendClose(WebSocket.NORMAL_CLOSURE, ""));
    assertThat(standby.expect("assigned").get("offsets")).isEqualTo(TestJson.of("{'0':7}"));
    assertThat(values(standby.take(3))).isEqualTo(range(7, 10));
  }

  @Test
  void aRevokedPartitionStopsAtOnceAndMovesWhenReleased() {
    String topic = broker.topic(2);
    TestWebSocketClient first = join(topic, "'name':'first'");
    assertThat(first.expect("assigned").get("partitions")).hasSize(2);
    http.produce(topic, "{'partition':0},{'partition':1}");
    first.take(2);
    TestWebSocketClient second = join(topic, "'name':'second'");
    int moved = first.expect("revoke").at("/partitions/0").asInt();
    http.produce(
        topic,
        TestJson.text("{'partition':%d,'value':1},{'partition':%d,'value':2}", moved, 1 - moved));
    assertThat(values(first.take(1))).containsExactly(2);
    assertThat(first.send("release", "'offsets':{'%d':1}", moved).expect("assigned").get("offsets"))
        .isEqualTo(TestJson.of("{'%d':2}", 1 - moved));
    assertThat(second.expect("assigned").get("offsets")).isEqualTo(TestJson.of("{'%d':1}", moved));
    assertThat(values(second.take(1))).containsExactly(1);
    first.send("commit", "'offsets':{'%d':2}", moved).expectError("not_owner");
    assertThat(first.send("release", "").expect("assigned").get("partitions")).hasSize(1);
  }

  @Test
  void aMemberThatStatesNoTimeAndIgnoresRevokeHoldsUpNobodyForLong() {
    String topic = broker.topic(2);
    TestWebSocketClient deaf = join(topic, "'name':'deaf'");
    assertThat(deaf.expect("assigned").get("partitions")).hasSize(2);
    assertThat(join(topic, "'name':'second'").expect("assigned").get("partitions")).hasSize(1);
  }

  @Test
  void theStartIsCommittedSoThatFromAppliesOnlyOnce() {
    String topic = topicOf(1, 5);
    TestWebSocketClient first = join(topic, "'from':'latest'");
    assertThat(first.expect("assigned").get("offsets")).isEqualTo(TestJson.of("{'0':5}"));
    first.send("unsubscribe", "").expect("unsubscribed");
    http.produce(topic, numbered(5, 7));
    TestWebSocketClient second = join(topic, "'from':'latest'");
    second.expect("assigned");
    assertThat(values(second.take(2))).containsExactly(5, 6);
  }

  @Test
  void anAddedPartitionPromotesAStandbyAndIsReadWhole() {
    String topic = broker.topic(1);
    join(topic, "'from':'latest'").expect("assigned");
    TestWebSocketClient standby = join(topic, "'from':'latest'");
    standby.expect("assigned");
    http.grow(topic, 2);
    http.produce(topic, "{'partition':1,'value':1}");
    assertThat(standby.expect("assigned").get("offsets")).isEqualTo(TestJson.of("{'1':0}"));
    assertThat(values(standby.take(1))).containsExactly(1);
  }

  @Test
  void aGroupCanBeginWithASnapshot() {
    String topic = topicOf(1, 3);
    http.produce(topic, "{'key':'0'},{'key':'1','value':9}");
    TestWebSocketClient client = join(topic, "'from':'snapshot'");
    client.expect("assigned");
    assertThat(values(client.take(2))).containsExactly(2, 9);
  }

  @Test
  void refusesAnotherFilterAndCommitsThatCannotBeRight() {
    String topic = topicOf(1, 3);
    TestWebSocketClient member = join(topic, "'filter':'deleted'");
    member.expect("assigned");
    client()
        .send("subscribe", "'topic':'%s','group':'%s'", topic, topic)
        .expectError("bad_request");
    member
        .send("commit", "'offsets':{'0':3}")
        .send("commit", "'offsets':{'0':4}")
        .expect("committed");
    member.expectError("offset_out_of_range");
    client().subscribe(topic, "").send("commit", "'offsets':{'0':1}").expectError("bad_request");
    http.get("/v1/groups/none").error(404, "unknown_group");
  }

  @Test
  void deletingTheTopicEndsAMemberOnce() {
    String topic = broker.topic(1);
    TestWebSocketClient member = join(topic, "'name':'only'");
    member.expect("assigned");
    http.recreate(topic);
    assertThat(member.expectError("unknown_topic").get("ended").asBoolean()).isTrue();
    member.expectNothing();
  }

  private TestWebSocketClient join(String topic, String fields) {
    TestWebSocketClient client = client();
    JsonNode subscribed =
        client
            .send("subscribe", "'topic':'%s','group':'%s',%s", topic, topic, fields)
            .expect("subscribed");
    assertThat(subscribed.get("offsets")).isEmpty();
    return client;
  }
}
