package dev.millrace.kafka.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.access.Operation;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AclTest {
  @AutoClose static Secured secured;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder).withEncodedBus().with("event-loops", 1)).start();
  }

  @Test
  void aFetchSessionIsItsOwnUsers() {
    var topic = new RawClient.Named(secured.topic(), Uuid.ZERO_UUID);
    var owner = secured.raw("admin").wire();
    var other = secured.raw(secured.user()).wire();
    var opening = RawClient.fetching(topic, RawClient.fetchAt(0, 0)).setSessionEpoch(0);
    int id = owner.call(FetchResponseData.class, opening, 12).sessionId();
    var next = new FetchRequestData().setSessionId(id).setSessionEpoch(1);

    assertThat(other.call(FetchResponseData.class, next, 12).errorCode())
        .isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND.code());
    other.call(FetchResponseData.class, next.duplicate().setSessionEpoch(-1), 12);
    assertThat(owner.call(FetchResponseData.class, next, 12).errorCode()).isZero();
  }

  @Test
  void aForbiddenTopicLooksLikeOneThatIsNotThereAndIsNotCreated() {
    String user = secured.user();
    secured.allow(user, "DESCRIBE TOPIC seen*", "CREATE TOPIC seen.own");
    Wire wire = secured.raw(user).wire();
    assertThat(metadata(wire, secured.topic("hidden")).toString().replace("hidden", "absent"))
        .isEqualTo(metadata(wire, "absent").toString());
    assertThat(metadata(wire, "seen.other").errorCode())
        .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED.code());
    assertThat(metadata(wire, "seen.own").topicAuthorizedOperations())
        .isEqualTo(Operation.bits(Operation.CREATE, Operation.DESCRIBE));
    assertThat(TestBroker.get(secured.admin().listTopics().names()))
        .contains("seen.own")
        .doesNotContain("absent", "seen.other");
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void aPatternReadsOnlyWhatItsUserMaySeeAsThatChanges(String protocol) {
    String user = secured.user();
    String first = secured.topic(protocol + ".first");
    String second = secured.topic(protocol + ".second");
    secured.allow(user, "READ TOPIC " + first, "READ GROUP " + user);
    Map<String, Object> settings = secured.settings(user);
    settings.putAll(
        Map.of("group.id", user, "group.protocol", protocol, "metadata.max.age.ms", 100));
    if (protocol.equals("classic")) {
      settings.put("heartbeat.interval.ms", 100);
    }
    try (var consumer = secured.broker().consumer(settings)) {
      if (protocol.equals("classic")) {
        consumer.subscribe(Pattern.compile(protocol + ".*"));
      } else {
        consumer.subscribe(new SubscriptionPattern(protocol + ".*"));
      }
      assertThat(awaitTopics(consumer, 1)).containsExactly(first);
      secured.allow(user, "READ TOPIC " + second);
      assertThat(awaitTopics(consumer, 2)).containsExactlyInAnyOrder(first, second);
    }
  }

  @Test
  void aFetchThatWaitsGetsNothingOnceItsAclIsGone() {
    String user = secured.user();
    RawClient admin = secured.raw("admin");
    RawClient.Named topic = admin.topic(1);
    secured.allow(user, "READ TOPIC " + topic.name());
    Wire wire = secured.raw(user).wire();
    Wire.Sent sent =
        wire.send(
            RawClient.fetching(topic, RawClient.fetchAt(0, 0)).setMinBytes(1).setMaxWaitMs(20_000),
            12);
    secured.revoke(user, "READ TOPIC " + topic.name());
    admin.store(topic, 0, Batches.of("secret"));
    var response = RawClient.only(wire.receive(FetchResponseData.class, sent));
    assertThat(response.errorCode()).isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED.code());
    assertThat(Batches.values(response.records())).isEmpty();
  }

  @Test
  void aTransactionNeedsOnlyKafkasAcls() {
    String user = secured.user();
    String topic = secured.topic();
    secured.allow(user, "WRITE TOPIC " + topic, "WRITE TRANSACTIONAL_ID " + user);
    assertThat(
            TestBroker.get(
                    secured
                        .broker()
                        .producer(secured.settings(user))
                        .send(new ProducerRecord<>(topic, "plain")))
                .offset())
        .isZero();
    Map<String, Object> settings =
        secured.settings("SCRAM-SHA-512", user, Secured.passwordOf(user));
    settings.put("transactional.id", user);
    var producer = secured.broker().producer(settings);
    producer.initTransactions();
    producer.beginTransaction();
    var sent = producer.send(new ProducerRecord<>(topic, "in a transaction"));
    producer.commitTransaction();
    assertThat(TestBroker.get(sent).offset()).isOne();
  }

  @Test
  void aclsAreFoundByWhatTheyCover() {
    secured.allow(
        "finder",
        "READ TOPIC or*",
        "READ TOPIC orders",
        "READ TOPIC *",
        "READ TOPIC other",
        "READ GROUP orders");
    assertThat(find("orders", PatternType.MATCH)).containsExactlyInAnyOrder("or", "orders", "*");
    assertThat(find("orders", PatternType.ANY)).containsExactly("orders");
    assertThat(find(null, PatternType.PREFIXED)).containsExactly("or");
  }

  @ParameterizedTest
  @CsvSource({
    "ann,*,User:NAME",
    "Role:ops,*,Group:NAME",
    "Group:*,*,User:*",
    "User:ann,example.com,IP address"
  })
  void anAclThatCouldNeverFitIsRefused(String principal, String host, String why) {
    var acl =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "t", PatternType.LITERAL),
            new AccessControlEntry(principal, host, AclOperation.READ, AclPermissionType.DENY));
    assertThatThrownBy(() -> secured.admin().createAcls(List.of(acl)).all().get())
        .hasMessageContaining(why);
  }

  private static List<String> find(String name, PatternType pattern) {
    var filter =
        new AclBindingFilter(
            new ResourcePatternFilter(ResourceType.TOPIC, name, pattern),
            new AccessControlEntryFilter(
                "User:finder", null, AclOperation.ANY, AclPermissionType.ANY));
    return TestBroker.get(secured.admin().describeAcls(filter).values()).stream()
        .map(acl -> acl.pattern().name())
        .toList();
  }

  private static List<String> awaitTopics(KafkaConsumer<?, ?> consumer, int count) {
    RawClient.until(
        () ->
            consumer.poll(Duration.ofMillis(20)).isEmpty()
                && consumer.assignment().size() >= count);
    return consumer.assignment().stream().map(TopicPartition::topic).toList();
  }

  private static MetadataResponseData.MetadataResponseTopic metadata(Wire wire, String topic) {
    var request =
        new MetadataRequestData()
            .setIncludeTopicAuthorizedOperations(true)
            .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(topic)));
    return wire.call(MetadataResponseData.class, request).topics().iterator().next();
  }
}
