package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Cli;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** HTTP, the command line, pipes and the metrics give one lag, and move a group by one rule. */
@Timeout(120)
class LagTest extends WebTestBase {
  private KafkaProducer<String, String> producer;

  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.withEncodedBus();
  }

  @Test
  void aConsumerThatHasNotCommittedHasNoLagToCount() {
    String topic = topicOf(1, 60);
    var consumer = broker.consumer(Map.of("group.id", "new", "group.protocol", "consumer"));
    consumer.subscribe(List.of(topic));
    while (consumer.assignment().isEmpty()) {
      consumer.poll(Duration.ofMillis(20));
    }

    assertLag("new", topic, 0);
    assertThat(describe("new").at("/offsets/0").has("lag")).isFalse();
    assertThat(describe("new").at("/members/0/lag").isNull()).isTrue();
    assertThat(cli("group describe new").ok().out()).contains("no commit yet: 1");
  }

  @Test
  void markersAbortedRecordsAndDeletedRecordsAreNoLag() {
    String topic = broker.topic(1);
    transact(topic, 3, true);
    move("g", topic, 0).json(200);
    assertLag("g", topic, 3);

    move("g", topic, 3).json(200);
    assertLag("g", topic, 0);
    transact(topic, 5, false);
    assertLag("g", topic, 0);

    move("g", topic, 0).json(200);
    deleteBefore(topic, 2);
    assertLag("g", topic, 1);
    deleteBefore(topic, 5);
    assertLag("g", topic, 0);
  }

  @Test
  void lagEndsAtTheLastCommittedRecordWhateverFollowsIt() {
    String topic = topicOf(1, 1);
    move("mixed", topic, 0).json(200);
    var random = new Random(1);
    long recordsEnd = 1;
    for (int round = 0; round < 30; round++) {
      boolean commits = random.nextInt(4) == 0;
      long end = transact(topic, 1 + random.nextInt(40), commits);
      recordsEnd = commits ? end : recordsEnd;
      if (random.nextInt(3) == 0) {
        assertThat(describe("mixed").get("lag").asLong()).isEqualTo(recordsEnd);
      }
    }
    assertLag("mixed", topic, recordsEnd);
  }

  @Test
  void aPipeHasTheSameLagAsItsGroup() {
    String topic = topicOf(1, 1);
    var pipes = new PipeApi(broker.httpPort());
    String pipe = pipes.create("'from':{'topic':'%s'},'to':{'topic':'copy'}", topic);
    pipes.awaitField(pipe, "delivered", 1);
    pipes.awaitCaughtUp(pipe);
    String group = pipes.steer(pipe, "pause").get("group").asText();
    PipeApi.eventually(() -> assertThat(describe(group).get("members")).isEmpty());
    transact(topic, 2, true);
    transact(topic, 4, false);

    assertThat(pipes.describe(pipe).get("lag").asLong()).isEqualTo(2);
    assertLag(group, topic, 2);
    deleteBefore(topic, 2);
    assertThat(move(group, topic, 1).json(400).toString()).contains("before the start");
  }

  @Test
  void aMoveOutsideTheLogIsRefusedEverywhere() {
    String topic = topicOf(1, 10);
    move("moved", topic, 8).json(200);
    deleteBefore(topic, 6);

    for (boolean dryRun : List.of(true, false)) {
      String body = "{'topic':'%s','to':{'offsets':{'0':5}},'dryRun':%s}".formatted(topic, dryRun);
      JsonNode refusal = http.call("POST", "/v1/groups/moved/offsets", body).json(400);
      assertThat(refusal.get("message").asText()).contains("before the start", "which is 6");
      String option = dryRun ? " --dry-run" : "";
      assertThat(cli("group seek moved --to 5" + option).failure()).contains("before the start");
      assertThat(cli("group seek moved --to 11" + option).failure()).contains("past the end");
    }
    assertLag("moved", topic, 2);
    cli("group seek moved --to 6").ok();
    assertLag("moved", topic, 4);
  }

  @Test
  void aMemberThatWaitsForItsAssignmentIsNoStandby() {
    var join =
        new JoinGroupRequestData()
            .setGroupId("joining")
            .setProtocolType("consumer")
            .setSessionTimeoutMs(60_000)
            .setRebalanceTimeoutMs(60_000);
    join.protocols().add(new JoinGroupRequestProtocol().setName("range"));
    broker.wire().call(JoinGroupResponseData.class, join, 3);

    assertThat(describe("joining").at("/members/0/role").asText()).isEqualTo("joining");
    assertThat(describe("joining").get("standbys").asInt()).isZero();
    assertThat(cli("group describe joining").ok().out()).contains("0 standby, 1 joining");
  }

  private void assertLag(String group, String topic, long lag) {
    assertThat(describe(group).get("lag").asLong(-1)).isEqualTo(lag);
    assertThat(cli("group describe " + group + " --json").object().getLong("lag")).isEqualTo(lag);
    assertThat(http.get("/metrics").response().body())
        .contains(
            "millrace_group_lag{group=\"%s\",topic=\"%s\"} %d.0".formatted(group, topic, lag));
  }

  /** Gives the offset after the transaction's last record, once its marker is written. */
  private long transact(String topic, int records, boolean commits) {
    if (producer == null) {
      producer =
          broker.producer(Map.of("transactional.id", "t", "linger.ms", 0, "retry.backoff.ms", 10));
      producer.initTransactions();
    }
    producer.beginTransaction();
    for (int i = 1; i < records; i++) {
      var unused = producer.send(new ProducerRecord<>(topic, "1"));
    }
    long end = TestBroker.get(producer.send(new ProducerRecord<>(topic, "1"))).offset() + 1;
    if (commits) {
      producer.commitTransaction();
    } else {
      producer.abortTransaction();
    }
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .until(() -> http.get("/v1/topics/" + topic).json(200).at("/logs/0/end").asLong() > end);
    return end;
  }

  private TestHttpClient.Response move(String group, String topic, long offset) {
    String body = "{'topic':'%s','to':{'offsets':{'0':%d}}}".formatted(topic, offset);
    return http.call("POST", "/v1/groups/" + group + "/offsets", body);
  }

  private JsonNode describe(String group) {
    return http.get("/v1/groups/" + group).json(200);
  }

  private Cli.Result cli(String line) {
    return new Cli(broker.bootstrap()).run(line.split(" ", -1));
  }
}
