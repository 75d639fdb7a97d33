package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.name;
import static dev.millrace.client.ClientFixture.soon;
import static dev.millrace.client.ClientFixture.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import dev.millrace.testing.TestBroker;
import io.vertx.core.Promise;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SubscriptionTest extends ClientTestBase {
  @Test
  void startsAtEachKindOfPosition() {
    String topic = fixture.topic(1);
    for (int second = 1; second <= 3; second++) {
      get(
          client.send(
              topic, NewRecord.of("r" + second).withTimestamp(Instant.ofEpochSecond(second))));
    }
    Function<Position, List<String>> from =
        position -> fixture.readAll(topic, position).stream().map(StoredRecord::text).toList();

    assertThat(from.apply(Position.last(1))).containsExactly("r3");
    assertThat(from.apply(Position.last(9))).hasSize(3);
    assertThat(from.apply(Position.time(Instant.ofEpochMilli(1001)))).containsExactly("r2", "r3");
    assertThat(from.apply(Position.time(Instant.now()))).isEmpty();
    assertThat(from.apply(Position.offsets(Map.of(0, 2L)))).containsExactly("r3");
    assertThat(from.apply(Position.offsets(Map.of()))).hasSize(3);
    fails(
        client.subscribe(topic, new SubscribeOptions().setFrom(Position.offsets(Map.of(0, 4L)))),
        Code.OFFSET_OUT_OF_RANGE);
    fails(
        client.subscribe(topic, new SubscribeOptions().setFrom(Position.offsets(Map.of(1, 0L)))),
        Code.BAD_REQUEST);
    fails(client.subscribe("missing"), Code.UNKNOWN_TOPIC);
  }

  @Test
  @Tag("heavy")
  void followsFromNowThroughNewPartitionsUntilTheTopicIsDeleted() {
    String topic = fixture.topic(1, "old");
    Subscription subscription = get(client.subscribe(topic));
    fixture.send(topic, 0, "new");
    List<String> texts = texts(subscription);
    soon(() -> assertThat(texts).containsExactly("new"));
    get(client.topics().grow(topic, 2));
    fixture.send(topic, 1, "added");
    soon(() -> assertThat(texts).containsExactly("new", "added"));

    Promise<Void> end = Promise.promise();
    subscription.exceptionHandler(end::fail);
    get(client.topics().delete(topic));

    fails(end.future(), Code.UNKNOWN_TOPIC);
    assertThat(subscription.role()).isEqualTo(Role.LEFT);
  }

  @Test
  void deliversOnlyOnDemandAndNothingStaleAfterASeek() {
    Subscription subscription =
        fixture.subscribe(
            fixture.topic(1, "a", "b", "c", "d"),
            new SubscribeOptions().setFrom(Position.earliest()));
    List<String> texts = texts(subscription.pause().fetch(2));
    soon(() -> assertThat(texts).containsExactly("a", "b"));
    assertThat(subscription.offsets()).containsEntry(0, 1L);

    fails(subscription.seek(Position.offsets(Map.of(0, 9L))), Code.OFFSET_OUT_OF_RANGE);
    subscription.fetch(1);
    soon(() -> assertThat(texts).containsExactly("a", "b", "c"));
    subscription.seek(Position.offsets(Map.of(0, 1L)));
    subscription.resume();

    soon(() -> assertThat(texts).containsExactly("a", "b", "c", "b", "c", "d"));
    get(subscription.close());
    assertThat(subscription.offsets()).containsEntry(0, 4L);
    fails(subscription.seek(Position.earliest()), Code.CLOSED);
  }

  @Test
  void reportsRecordsThatWereDeletedUnread() {
    String topic = fixture.topic(1, "a", "b", "c");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", fixture.broker.servers()))) {
      TestBroker.get(
          admin
              .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(2)))
              .all());
    }
    List<Object> seen = new CopyOnWriteArrayList<>();

    fixture
        .subscribe(topic, new SubscribeOptions().setFrom(Position.offsets(Map.of(0, 1L))))
        .gapHandler(seen::add)
        .handler(record -> seen.add(record.text()));

    soon(() -> assertThat(seen).containsExactly(new Gap(0, 1, 2), "c"));
  }

  @Test
  void seesOnlyCommittedTransactionsAndCommitsPastTheirMarkers() {
    String topic = fixture.topic(1);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", fixture.broker.servers(), "transactional.id", name());
    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(settings, bytes, bytes)) {
      producer.initTransactions();
      for (String text : List.of("kept", "aborted")) {
        producer.beginTransaction();
        TestBroker.get(producer.send(new ProducerRecord<>(topic, text.getBytes(UTF_8))));
        if (text.equals("kept")) {
          producer.commitTransaction();
        } else {
          producer.abortTransaction();
        }
      }
    }
    String group = name();
    Subscription member = fixture.subscribe(topic, new SubscribeOptions().setGroup(group));
    List<String> texts = texts(member);

    soon(() -> assertThat(fixture.committed(group)).containsExactly(4L));
    assertThat(texts).containsExactly("kept");
    assertThat(fixture.readAll(topic, Position.earliest())).hasSize(1);
    get(member.close());
  }
}
