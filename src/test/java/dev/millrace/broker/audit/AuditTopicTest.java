package dev.millrace.broker.audit;

import static dev.millrace.metadata.Topic.AUDIT;
import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.AuditReader;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Who may read the audit trail's topic, that nobody may change it, and refusals that come before
 * any ACL.
 */
class AuditTopicTest {
  private static final String PATH = "/v1/topics/" + AUDIT;

  @AutoClose static Secured secured;
  private static PipeApi admin;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder).with("audit.summary-ms", 0)).start();
    admin = as("admin");
  }

  @Test
  void aSuperUserCannotChangeItAndEachAttemptIsRecorded() {
    Admin kafka = secured.admin();
    var all = Map.of(new TopicPartition(AUDIT, 0), RecordsToDelete.beforeOffset(-1));
    assertThatThrownBy(() -> get(kafka.deleteRecords(all).all()))
        .isInstanceOf(InvalidTopicException.class);
    for (KafkaFuture<Void> change :
        List.of(
            kafka.deleteTopics(List.of(AUDIT)).all(),
            kafka.createPartitions(Map.of(AUDIT, NewPartitions.increaseTo(2))).all(),
            set("retention.ms", "1"),
            set("min.insync.replicas", "1"))) {
      assertThatThrownBy(() -> get(change)).isInstanceOf(PolicyViolationException.class);
    }
    Map<String, Object> settings = secured.settings("admin");
    var forged = new ProducerRecord<String, String>(AUDIT, "{}");
    assertThatThrownBy(() -> get(secured.broker().producer(settings).send(forged)))
        .isInstanceOf(InvalidTopicException.class);
    settings.put("transactional.id", "forger");
    var transactional = secured.broker().producer(settings);
    transactional.initTransactions();
    transactional.beginTransaction();
    assertThatThrownBy(() -> get(transactional.send(forged)))
        .isInstanceOf(InvalidTopicException.class);
    admin.call("POST", PATH + "/records", "{'records':[{'value':{}}]}").refusal(400);

    assertThat(new AuditReader(secured.broker().consumer(secured.settings("admin"))).upToNow(kafka))
        .extracting(AuditReader::summary)
        .filteredOn(summary -> summary.startsWith("admin") && summary.contains(AUDIT))
        .filteredOn(summary -> !summary.contains(" acl."))
        .extracting(summary -> summary.replaceAll("admin | topic:\\w+", ""))
        .containsExactlyInAnyOrder(
            "records.delete failed",
            "topic.delete failed",
            "topic.alter failed",
            "topic.alter-configs failed",
            "topic.alter-configs failed",
            "topic.write refused",
            "topic.write refused",
            "topic.write refused");
  }

  @Test
  void aPipeCanReadItButNotWriteToIt() {
    for (String fields :
        List.of(
            "'from':{'topic':'a'},'to':{'topic':'%s'}",
            "'from':{'topic':'a'},'to':{'topic':'b'},'dead-letters':'%s'")) {
      assertThat(admin.declare("forger", fields, AUDIT).refusal(400)).contains("reserved");
    }

    admin.create("'from':{'topic':'%s'},'to':{'topic':'%s'}", AUDIT, secured.topic("copy"));

    PipeApi.eventually(() -> assertThat(admin.values("copy").toString()).contains("pipe.create"));
  }

  @Test
  void onlyAnAclWithItsFullNameLetsAUserReadIt() {
    PipeApi reader = as("reader");
    add("*", PatternType.LITERAL, AclPermissionType.ALLOW);
    add("_", PatternType.PREFIXED, AclPermissionType.ALLOW);
    reader.call("GET", "/v1/topics/" + secured.topic() + "/records", null).json(200);
    reader.call("GET", PATH + "/records", null).refusal(403);
    reader.call("GET", PATH + "/events", null).refusal(403);
    String preview = "{'from':{'topic':'" + AUDIT + "'},'filter':'true'}";
    reader.call("POST", "/v1/pipe-preview", preview).refusal(403);

    secured.allow("reader", "READ TOPIC " + AUDIT);
    assertThat(reader.call("GET", PATH + "/records", null).json(200).get("records")).isNotEmpty();

    add("*", PatternType.LITERAL, AclPermissionType.DENY);
    reader.call("GET", PATH + "/records", null).refusal(403);
  }

  @Test
  void aMalformedLoginAndAForeignPageAreRefusals() {
    Wire wire = secured.broker().wire();
    wire.call(
        SaslHandshakeResponseData.class,
        new SaslHandshakeRequestData().setMechanism("SCRAM-SHA-256"));
    Secured.send(wire, "hunter2".getBytes(StandardCharsets.UTF_8));
    var request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + secured.broker().httpPort()))
            .header("Origin", "https://other.test");
    var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    get(client.sendAsync(request.build(), HttpResponse.BodyHandlers.discarding()));

    assertThat(
            new AuditReader(secured.broker().consumer(secured.settings("admin")))
                .upToNow(secured.admin())
                .toString())
        .contains("SCRAM-SHA-256 expects", "request.foreign", "https://other.test")
        .doesNotContain("hunter2");
  }

  private static KafkaFuture<Void> set(String key, String value) {
    var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    var topic = new ConfigResource(ConfigResource.Type.TOPIC, AUDIT);
    return secured.admin().incrementalAlterConfigs(Map.of(topic, List.of(change))).all();
  }

  private static void add(String topics, PatternType type, AclPermissionType permission) {
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, topics, type),
            new AccessControlEntry("User:reader", "*", AclOperation.ALL, permission));
    get(secured.admin().createAcls(List.of(acl)).all());
  }

  private static PipeApi as(String user) {
    return new PipeApi(secured.broker().httpPort(), Secured.token(user));
  }
}
