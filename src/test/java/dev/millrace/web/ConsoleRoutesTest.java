package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The routes that the console needs beyond topics and records. */
class ConsoleRoutesTest extends WebTestBase {
  @Test
  void figuresTotalATopicsPartitionsOnlyWhenAskedFor() {
    String topic = broker.topic(2);
    http.produce(topic, "{'partition':0},{'partition':0},{'partition':0},{'partition':1}");
    deleteBefore(topic, 2);
    long bytes =
        http.get("/v1/topics/" + topic).json(200).findValues("bytes").stream()
            .mapToLong(JsonNode::asLong)
            .sum();

    assertThat(listed(topic, "?figures=true").get("figures"))
        .isEqualTo(
            TestJson.of(
                "{'records':2,'written':4,'bytes':%d,'underReplicated':0,'unavailable':0}", bytes));
    assertThat(listed(topic, "").has("figures")).isFalse();
  }

  @Test
  void aPageCanBeOfOnePartition() {
    String topic = broker.topic(2);
    http.produce(topic, "{'partition':0,'value':0},{'partition':1,'value':1}");
    String path = "/v1/topics/" + topic + "/records?partition=";

    JsonNode page = http.get(path + 1).json(200);

    assertThat(page.get("records").findValuesAsText("value")).containsExactly("1");
    assertThat(page.get("ends")).isEqualTo(TestJson.of("{'1':1}"));
    assertThat(http.get(path + 2).error(400, "bad_request")).contains("partition");
  }

  @Test
  void resetsAGroupToAnEndATimeOrSomeOffsets() {
    String topic = broker.topic(2);
    http.produce(
        topic,
        "{'partition':0,'timestamp':10},{'partition':0,'timestamp':20},"
            + "{'partition':1,'timestamp':10}");

    assertThat(move("mover", topic, "'latest'").json(200))
        .isEqualTo(TestJson.of("{'offsets':{'0':2,'1':1},'ends':{'0':2,'1':1}}"));
    assertThat(offsetsOf("mover")).containsExactly("2", "1");
    move("mover", topic, "{'time':15}").json(200);
    assertThat(offsetsOf("mover")).containsExactly("1", "1");
    move("mover", topic, "{'offsets':{'0':0}}").json(200);
    assertThat(offsetsOf("mover")).containsExactly("0", "1");

    assertThat(move("mover", topic, "'earliest','dryRun':true").json(200).get("offsets"))
        .isEqualTo(TestJson.of("{'0':0,'1':0}"));
    move("mover", topic, "{'offsets':{'0':1,'1':2}}").error(400, "offset_out_of_range");
    move("mover", topic, "{'offsets':{'7':0}}").error(400, "bad_request");
    move("mover", topic, "'snapshot'").error(400, "bad_request");
    move("mover", "absent", "'latest'").error(404, "unknown_topic");
    assertThat(offsetsOf("mover")).containsExactly("0", "1");

    assertThat(http.call("DELETE", "/v1/groups/mover", null).status()).isEqualTo(204);
    http.get("/v1/groups/mover").error(404, "unknown_group");
    http.call("DELETE", "/v1/groups/mover", null).error(404, "unknown_group");
  }

  @Test
  void aGroupWithMembersIsNeitherResetNorDeleted() {
    String topic = topicOf(1, 3);
    client().subscribe(topic, "'group':'busy'").expect("assigned");

    assertThat(move("busy", topic, "'latest'").error(409, "group_in_use")).contains("has members");
    http.call("DELETE", "/v1/groups/busy", null).error(409, "group_in_use");
    assertThat(offsetsOf("busy")).containsExactly("0");
  }

  @Test
  void servesTheConsolesFilesAndNoOthers() {
    assertThat(http.get("/console/lib/uplot.js").response().body()).contains("uPlot");
    assertThat(http.get("/console/lib/uplot.css").header("Content-Type")).startsWith("text/css");
    for (String name : List.of("app/absent.js", "app/..%2F..%2Fmillrace.js", "lib/uplot.d.ts")) {
      http.get("/console/" + name).error(404, "not_found");
    }
  }

  private JsonNode listed(String topic, String query) {
    return http.get("/v1/topics" + query).json(200).get("topics").findParents("name").stream()
        .filter(each -> each.get("name").asText().equals(topic))
        .findFirst()
        .orElseThrow();
  }

  private TestHttpClient.Response move(String group, String topic, String to) {
    return http.call(
        "POST",
        "/v1/groups/" + group + "/offsets",
        TestJson.text("{'topic':'%s','to':%s}", topic, to));
  }

  private List<String> offsetsOf(String group) {
    return http.get("/v1/groups/" + group).json(200).get("offsets").findValuesAsText("offset");
  }
}
