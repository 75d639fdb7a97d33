package dev.millrace.broker.audit;

import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.Topic;
import dev.millrace.security.TokenIds;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What entries say, and what they leave out. The authorization matrix has every call. */
class AuditedChangesTest {
  @AutoClose static Secured secured;
  private static AuditReader trail;
  private static PipeApi http;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder).with("api-pipes.hosts", "127.0.0.1")).start();
    trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
    http = new PipeApi(secured.broker().httpPort(), Secured.token("admin"));
  }

  @BeforeEach
  void skipEarlierEntries() {
    sinceLastRead();
  }

  @Test
  void aDryRunAndAFailureAreNotDone() {
    var topic = new NewTopic("tried", 2, (short) 1);
    var dryRun = new CreateTopicsOptions().validateOnly(true);
    get(secured.admin().createTopics(List.of(topic), dryRun).all());
    topic.configs(Map.of("sasl.password", "hunter2"));
    assertThatThrownBy(() -> get(secured.admin().createTopics(List.of(topic)).all()))
        .isInstanceOf(InvalidConfigurationException.class);
    get(secured.admin().createTopics(List.of(topic.configs(Map.of("flush.ms", "5")))).all());

    List<JsonObject> entries = about("topic:tried");
    assertThat(entries)
        .extracting(entry -> entry.getString("outcome"))
        .containsExactly("validated", "failed", "done");
    assertThat(entries.toString()).doesNotContain("hunter2");
    assertThat(entries.get(2).getJsonObject("detail"))
        .isEqualTo(json("{'partitions':2,'replicas':1,'settings':{'flush.ms':'5'}}"));
  }

  @Test
  void aUsersLifeIsRecordedWithoutAnyPassword() {
    secured.user("ann");
    secured.user("ann");
    secured.allow("ann", "READ TOPIC pay");
    secured.allow("ann", "READ TOPIC pay");
    secured.raw("ann");
    Secured.logIn(secured.broker().wire(), "ann", "hunter2");
    http.call("POST", "/v1/session", "{'user':'hunter2','password':'ann'}").refusal(401);
    secured.revoke("ann", "READ TOPIC pay");
    secured.remove("ann");

    List<JsonObject> entries = sinceLastRead();
    assertThat(entries)
        .extracting(AuditReader::summary)
        .containsSubsequence(
            "admin user.create user:ann done",
            "admin user.alter user:ann done",
            "admin acl.add topic:pay done",
            "admin acl.add topic:pay unchanged",
            "ann login.password cluster done",
            "ann login.password cluster refused",
            "null login.password cluster refused",
            "admin acl.remove topic:pay done",
            "admin user.delete user:ann done");
    assertThat(entries.toString()).doesNotContain("hunter2", "ssword of ann");
  }

  @Test
  void theAclsThatGoWithAUserAreRecorded() {
    secured.user("bob");
    secured.allow("bob", "READ TOPIC bobs");
    secured.deny("bob", "WRITE TOPIC bobs");
    secured.user("bob");
    secured.remove("bob");

    assertThat(about("topic:bobs"))
        .extracting(
            it -> it.getString("action") + " " + it.getJsonObject("detail").getString("permission"))
        .containsExactly("acl.add allow", "acl.add deny", "acl.remove allow");
  }

  @Test
  void aConnectionThatTriesToChangeItsUserIsRecordedAsRefused() {
    String other = secured.user();
    Secured.logIn(secured.raw(secured.user()).wire(), other, Secured.passwordOf(other));

    assertThat(sinceLastRead())
        .extracting(AuditReader::summary)
        .contains(other + " login.password cluster refused");
  }

  @Test
  void aRevokedTokenThatIsUsedAgainIsNamed() {
    for (String user : List.of("on-the-web", "on-kafka")) {
      String token = Secured.token(user);
      http.call("POST", "/v1/revocations", "{'token':'" + token + "'}").json(200);
      if (user.equals("on-kafka")) {
        Secured.logIn(secured.broker().wire(), token);
      } else {
        new PipeApi(secured.broker().httpPort(), token)
            .call("GET", "/v1/topics", null)
            .refusal(401);
      }

      assertThat(sinceLastRead())
          .filteredOn(it -> AuditReader.summary(it).equals(user + " login.token cluster refused"))
          .map(it -> it.getJsonObject("detail").getJsonArray("tokenIds").getString(0))
          .containsExactly(TokenIds.ofToken(token));
    }
  }

  @Test
  void aChangeToAHiddenTopicIsRecordedAsWhatWasTried() {
    String stranger = secured.user();
    new PipeApi(secured.broker().httpPort(), Secured.token(stranger))
        .call("DELETE", "/v1/topics/" + secured.topic("hidden-1"), null)
        .refusal(403);
    try (Admin admin = Admin.create(secured.settings(stranger))) {
      var more = Map.of(secured.topic("hidden-2"), NewPartitions.increaseTo(2));
      assertThatThrownBy(() -> get(admin.createPartitions(more).all()))
          .isInstanceOf(TopicAuthorizationException.class);
      assertThatThrownBy(() -> get(admin.deleteTopics(List.of("hidden-2")).all()))
          .isInstanceOf(TopicAuthorizationException.class);
    }

    assertThat(sinceLastRead())
        .extracting(AuditReader::summary)
        .contains(
            stranger + " topic.delete topic:hidden-1 refused",
            stranger + " topic.alter topic:hidden-2 refused",
            stranger + " topic.delete topic:hidden-2 refused");
  }

  @Test
  void aChangeOfSettingsOverHttpIsNoDryRun() {
    http.call("PATCH", "/v1/topics/" + Topic.AUDIT, "{'settings':{'retention.ms':1}}").refusal(400);

    assertThat(about("topic:" + Topic.AUDIT))
        .extracting(entry -> entry.getJsonObject("detail"))
        .containsExactly(json("{'keys':['retention.ms']}"));
  }

  @Test
  void aSubjectsSettingsAreRecordedAsTheyWereAndAre() {
    var registry = new RegistryApi(secured.broker().httpPort(), "Bearer " + Secured.token("admin"));
    registry.put("/config/pay-value", "{'compatibility':'FULL'}").json();
    registry.put("/config/pay-value", "{'compatibility':'NONE'}").json();
    registry.delete("/subjects/pay-value/versions/7").refusal(40401);

    assertThat(about("subject:pay-value"))
        .extracting(entry -> entry.getJsonObject("detail"))
        .containsExactly(
            json("{'settings':{'compatibility':'FULL'},'before':{}}"),
            json("{'settings':{'compatibility':'NONE'},'before':{'compatibility':'FULL'}}"),
            json("{'version':7,'permanent':false}"));
  }

  @Test
  void aPipeIsRecordedWithoutItsSecretsOrValues() {
    int port = secured.broker().httpPort();
    String fields =
        "'from':{'topic':'%s'},'filter':'value.hunter2'"
            + ",'to':{'url':'http://127.0.0.1:%d/hunter2?k=hunter2','headers':{'X-Team':'hunter2'}}";
    http.declare("hook", fields, secured.topic(), port).json(201);
    http.steer("hook", "pause");
    http.delete("hook");
    http.declare("hook", "'from':{'topic':'t'},'to':{'url':'http://ann:hunter2@127.0.0.1'}")
        .refusal(400);

    List<JsonObject> entries = about("pipe:hook");
    assertThat(entries)
        .extracting(entry -> entry.getString("action") + " " + entry.getString("outcome"))
        .containsExactly(
            "pipe.create done", "pipe.pause done", "pipe.delete done", "pipe.create failed");
    assertThat(entries.toString())
        .contains("\"to.url\":\"http://127.0.0.1:" + port + "\"")
        .doesNotContain("hunter2");
  }

  @Test
  void everyMoveOfOffsetsIsRecordedAndNoCommitOfAMember() {
    var partition = new TopicPartition(secured.topic(), 0);
    http.produceNumbers(partition.topic(), 0, 10);
    try (KafkaConsumer<String, String> member = consumer("billing")) {
      member.subscribe(List.of(partition.topic()));
      assertThat(member.poll(Duration.ofSeconds(30))).hasSize(1);
      member.commitSync();
    }
    for (OffsetAndMetadata offset :
        List.of(
            new OffsetAndMetadata(5),
            new OffsetAndMetadata(8, Optional.of(0), ""),
            new OffsetAndMetadata(8),
            new OffsetAndMetadata(0))) {
      get(secured.admin().alterConsumerGroupOffsets("billing", Map.of(partition, offset)).all());
    }

    assertThat(about("group:billing"))
        .allMatch(entry -> entry.getString("action").equals("offsets.move"))
        .extracting(entry -> entry.getJsonObject("detail"))
        .extracting(detail -> detail.getValue("before") + " to " + detail.getValue("offsets"))
        .containsExactly(
            "{\"0\":1} to {\"0\":5}", "{\"0\":5} to {\"0\":8}", "{\"0\":8} to {\"0\":0}");
  }

  @Test
  void aConsumerThatCommitsAsAToolDoesIsSummarisedUntilItGoesBack() {
    var partition = new TopicPartition(secured.topic(), 0);
    KafkaConsumer<String, String> consumer = consumer("by-hand");
    for (int offset = 1; offset <= 60; offset++) {
      consumer.commitSync(Map.of(partition, new OffsetAndMetadata(offset)));
    }
    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(3)));

    List<JsonObject> entries = about("group:by-hand");
    assertThat(entries).hasSizeLessThan(12);
    assertThat(entries)
        .filteredOn(entry -> entry.getString("action").equals("offsets.move"))
        .extracting(entry -> entry.getJsonObject("detail").getJsonObject("offsets").getInteger("0"))
        .containsExactly(1, 2, 3, 4, 5, 3);
  }

  @Test
  void aFloodOfRefusalsIsCountedWithoutItsKeysAndHidesNoChange() {
    var eve = new PipeApi(secured.broker().httpPort(), Secured.token("eve"));
    secured.allow("eve", "CREATE TOPIC eves");
    for (int i = 0; i < 50; i++) {
      eve.call("GET", "/v1/topics/salaries/keys/hunter" + i, null).refusal(403);
    }
    eve.call("POST", "/v1/topics", "{'name':'eves'}").json(201);

    long[] refusals = {0};
    List<JsonObject> entries =
        trail.upTo(
            entry ->
                entry.getString("resource").equals("topic:salaries")
                    && (refusals[0] += entry.getLong("count")) >= 50);
    entries.addAll(sinceLastRead());
    assertThat(refusals[0]).isEqualTo(50);
    assertThat(entries)
        .hasSizeLessThan(20)
        .extracting(AuditReader::summary)
        .contains("eve topic.create topic:eves done");
    assertThat(entries.toString()).doesNotContain("hunter");
  }

  private static KafkaConsumer<String, String> consumer(String group) {
    Map<String, Object> settings = secured.settings("admin");
    settings.putAll(Map.of("group.id", group, "max.poll.records", 1));
    return secured.broker().consumer(settings);
  }

  private static List<JsonObject> about(String resource) {
    return sinceLastRead().stream()
        .filter(it -> it.getString("resource").equals(resource))
        .toList();
  }

  private static List<JsonObject> sinceLastRead() {
    return trail.upToNow(secured.admin());
  }

  private static JsonObject json(String text) {
    return new JsonObject(text.replace('\'', '"'));
  }
}
