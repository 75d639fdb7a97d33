package dev.millrace.client;

import static dev.millrace.client.ClientRig.fails;
import static dev.millrace.client.ClientRig.get;
import static dev.millrace.client.ClientRig.name;
import static dev.millrace.client.ClientRig.soon;
import static dev.millrace.client.ClientRig.texts;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException.Code;
import dev.millrace.testing.TestBroker;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.WriteStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ClientTest {
  private static ClientRig rig;
  private static MillraceClient client;

  @BeforeAll
  static void start() {
    rig = new ClientRig(Map.of("topics.auto-create", "false"));
    client = rig.client;
  }

  @AfterAll
  static void stop() {
    rig.close();
  }

  @Test
  void aRecordComesBackWhole() {
    String topic = rig.topic(3);
    Instant time = Instant.parse("2018-02-01T00:00:00.123Z");
    Buffer bytes = Buffer.buffer(new byte[] {0, -1});
    Future<Place> sent =
        client.send(
            topic,
            NewRecord.of(new JsonObject().put("é", 1))
                .withKey(bytes)
                .withPartition(2)
                .withTimestamp(time)
                .withHeader("a", "1")
                .withHeader("a", "2")
                .withHeader(new Header("none", null)));
    bytes.setByte(0, (byte) 9);
    client.send(topic, NewRecord.tombstone("gone").withPartition(2));
    rig.send(topic, 2, "");

    assertThat(get(sent)).isEqualTo(new Place(topic, 2, 0));
    List<StoredRecord> read = rig.readAll(topic, Position.earliest());
    StoredRecord first = read.get(0);
    assertThat(first.json().getInteger("é")).isEqualTo(1);
    assertThat(first.key().getBytes()).containsExactly(0, -1);
    assertThat(first.timestamp()).isEqualTo(time);
    assertThat(first.headers()).extracting(Header::text).containsExactly("1", "2", null);
    assertThat(first.header("a")).isEqualTo("2");
    assertThat(first.id()).isEqualTo(get(client.topics().describe(topic)).id() + ":2:0");
    assertThat(read).extracting(StoredRecord::text).endsWith(null, "");
  }

  @Test
  void resultsAndRecordsComeOnTheCallersContext() {
    String topic = rig.topic(1, "a");
    Context context = ((VertxInternal) rig.vertx).createEventLoopContext();
    List<Context> seen = new CopyOnWriteArrayList<>();
    context.runOnContext(
        unused -> {
          client
              .send(topic, NewRecord.of("b"))
              .onComplete(done -> seen.add(Vertx.currentContext()));
          client.topics().describe("missing").onComplete(done -> seen.add(Vertx.currentContext()));
          client
              .subscribe(topic, new SubscribeOptions().setFollow(false).setFrom(Position.last(1)))
              .onSuccess(each -> each.handler(record -> seen.add(Vertx.currentContext())));
        });

    soon(() -> assertThat(seen).hasSize(3).containsOnly(context));
  }

  @Test
  @Tag("heavy")
  void aTopicThatCannotBeWrittenHoldsUpNoOther() {
    String topic = rig.topic(1, "known");
    Future<Place> missing = client.send("missing", NewRecord.of("a"));
    String narrow = rig.topic(1);
    Future<Place> noPartition = client.send(narrow, NewRecord.of("a").withPartition(1));
    Future<Place> behindIt = client.send(narrow, NewRecord.of("b"));

    fails(client.send(topic, NewRecord.of("x".repeat(2 << 20))), Code.TOO_LARGE);
    fails(client.send("a b", NewRecord.of("a")), Code.BAD_REQUEST);
    assertThat(get(client.send(topic, NewRecord.of("a"))).offset()).isEqualTo(1);
    assertThat(fails(missing, Code.UNKNOWN_TOPIC)).isEqualTo("There is no topic 'missing'");
    assertThat(fails(noPartition, Code.BAD_REQUEST)).endsWith("has no partition 1; its last is 0");
    assertThat(get(behindIt).offset()).isZero();
  }

  @Test
  void aPipeCopiesInOrderThroughASmallQueue() {
    String[] all = IntStream.range(0, 1500).mapToObj(String::valueOf).toArray(String[]::new);
    Subscription source = rig.subscribe(rig.topic(1, all), new SubscribeOptions().setFollow(false));
    String copy = rig.topic(1);
    WriteStream<NewRecord> writer = client.writer(copy).setWriteQueueMaxSize(100);
    var pauses = new AtomicInteger();
    Promise<Void> copied = Promise.promise();

    writer.drainHandler(unused -> source.resume());
    source.endHandler(unused -> writer.end().onComplete(copied));
    source.handler(
        record -> {
          writer.write(NewRecord.copyOf(record));
          if (writer.writeQueueFull()) {
            pauses.incrementAndGet();
            source.pause();
          }
        });

    get(copied.future());
    assertThat(pauses).hasPositiveValue();
    assertThat(rig.readAll(copy, Position.earliest()))
        .extracting(StoredRecord::text)
        .containsExactly(all);
    fails(writer.write(NewRecord.of("late")), Code.CLOSED);
  }

  @Test
  void aWritersEndReportsAFailedWrite() {
    WriteStream<NewRecord> writer = client.writer(rig.topic(1));
    writer.write(NewRecord.of("x".repeat(2 << 20)));

    fails(writer.end(NewRecord.of("fine")), Code.TOO_LARGE);
  }

  @Test
  void startsAtEachKindOfPosition() {
    String topic = rig.topic(1);
    for (int second = 1; second <= 3; second++) {
      get(
          client.send(
              topic, NewRecord.of("r" + second).withTimestamp(Instant.ofEpochSecond(second))));
    }
    Function<Position, List<String>> from =
        position -> rig.readAll(topic, position).stream().map(StoredRecord::text).toList();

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
    String topic = rig.topic(1, "old");
    Subscription subscription = get(client.subscribe(topic));
    rig.send(topic, 0, "new");
    List<String> texts = texts(subscription);
    get(client.topics().grow(topic, 2));
    rig.send(topic, 1, "added");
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
        rig.subscribe(
            rig.topic(1, "a", "b", "c", "d"), new SubscribeOptions().setFrom(Position.earliest()));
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
  void aLateCommitDoesNotUndoASeekBack() {
    String group = ClientRig.name();
    Subscription member =
        rig.subscribe(
            rig.topic(1, "a", "b"), new SubscribeOptions().setGroup(group).setAutoCommit(false));
    List<StoredRecord> records = new CopyOnWriteArrayList<>();
    member.handler(records::add);
    soon(() -> assertThat(records).hasSize(2));

    get(member.pause().seek(Position.earliest()));
    get(member.commit(records.get(1)));

    assertThat(rig.committed(group)).containsExactly(0L);
    get(member.close());
  }

  @Test
  void tellsOfRecordsThatWereDeletedUnread() {
    String topic = rig.topic(1, "a", "b", "c");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", rig.broker.servers()))) {
      TestBroker.get(
          admin
              .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(2)))
              .all());
    }
    List<Object> seen = new CopyOnWriteArrayList<>();

    rig.subscribe(topic, new SubscribeOptions().setFrom(Position.offsets(Map.of(0, 1L))))
        .gapHandler(seen::add)
        .handler(record -> seen.add(record.text()));

    soon(() -> assertThat(seen).containsExactly(new Gap(0, 1, 2), "c"));
  }

  @Test
  void seesOnlyCommittedTransactionsAndCommitsPastTheirMarkers() {
    String topic = rig.topic(1);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", rig.broker.servers(), "transactional.id", name());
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
    Subscription member = rig.subscribe(topic, new SubscribeOptions().setGroup(group));
    List<String> texts = texts(member);

    soon(() -> assertThat(rig.committed(group)).containsExactly(4L));
    assertThat(texts).containsExactly("kept");
    assertThat(rig.readAll(topic, Position.earliest())).hasSize(1);
    get(member.close());
  }

  @Test
  void managesTopics() {
    Topics topics = client.topics();
    String topic = name();
    get(
        topics.create(
            topic, new TopicOptions().setPartitions(2).putSetting("retention.ms", "5000")));
    get(topics.set(topic, Map.of("cleanup.policy", "compact")));
    get(topics.unset(topic, Set.of("retention.ms")));

    TopicInfo info = get(topics.describe(topic));
    assertThat(info.settings()).isEqualTo(Map.of("cleanup.policy", "compact"));
    assertThat(info.partitions().get(1))
        .isEqualTo(new TopicInfo.Partition(1, 1, List.of(1), List.of(1), 0L, 0L));
    assertThat(get(topics.list())).contains(topic).noneMatch(each -> each.startsWith("__"));
    fails(topics.create(topic), Code.TOPIC_EXISTS);
    assertThat(fails(topics.set(topic, Map.of("colour", "red")), Code.BAD_REQUEST))
        .contains("colour");
    assertThat(fails(topics.delete("missing"), Code.UNKNOWN_TOPIC)).contains("'missing'");
  }

  @Test
  void closingFinishesWhatIsUnderWayAndRefusesMore() {
    String topic = rig.topic(1);
    MillraceClient other = get(MillraceClient.connect(rig.vertx, rig.broker.servers()));
    Subscription subscription = get(other.subscribe(topic));
    other.send(topic, NewRecord.of("last"));

    get(other.close());

    assertThat(rig.readAll(topic, Position.earliest())).hasSize(1);
    assertThat(get(subscription.collect(Collectors.counting()))).isZero();
    fails(other.send(topic, NewRecord.of("late")), Code.CLOSED);
    fails(other.subscribe(topic), Code.CLOSED);
    fails(other.groups().list(), Code.CLOSED);
  }

  @Test
  @Tag("heavy")
  void aGroupOfClassicConsumersRefusesIt() {
    String topic = rig.topic(1, "a");
    String group = name();
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            rig.broker.servers(),
            "group.id",
            group,
            "auto.offset.reset",
            "earliest");
    var bytes = new ByteArrayDeserializer();
    try (var classic = new KafkaConsumer<>(settings, bytes, bytes)) {
      classic.subscribe(List.of(topic));
      assertThat(classic.poll(Duration.ofSeconds(30))).isNotEmpty();

      assertThat(
              fails(
                  client.subscribe(topic, new SubscribeOptions().setGroup(group)),
                  Code.BAD_REQUEST))
          .contains("classic");
    }
  }

  @Test
  void aMemberCommitsOnlyWhatItHasFinished() {
    String topic = rig.topic(1, "a", "b", "c");
    var options = new SubscribeOptions().setGroup(name());
    Subscription first = rig.subscribe(topic, options);
    var thrown = new IllegalStateException("cannot");
    Future<?> end =
        first.collect(
            Collectors.filtering(
                record -> {
                  if (record.offset() == 1) {
                    throw thrown;
                  }
                  return true;
                },
                Collectors.counting()));
    assertThatThrownBy(() -> get(end)).isSameAs(thrown);
    assertThat(rig.committed(options.getGroup())).containsExactly(1L);

    Subscription second = rig.subscribe(topic, options);
    List<String> texts = texts(second.pause().fetch(2));
    soon(() -> assertThat(texts).containsExactly("b", "c"));
    get(second.close());

    assertThat(get(client.groups().describe(options.getGroup())).lag()).isEqualTo(1);
  }

  @Test
  void aStandbyTakesOverWhereTheLastCommitWas() {
    String topic = rig.topic(1, "a", "b", "c");
    String group = name();
    var options = new SubscribeOptions().setGroup(group).setAutoCommit(false);
    Subscription active = rig.subscribe(topic, options.setName("one"));
    List<StoredRecord> records = new CopyOnWriteArrayList<>();
    active.handler(records::add).revokeHandler(partitions -> active.commit(records.get(1)));
    Subscription standby = rig.subscribe(topic, options.setName("two").setAutoCommit(true));
    List<Role> roles = new CopyOnWriteArrayList<>();
    List<String> texts = texts(standby.roleHandler(roles::add));
    soon(() -> assertThat(records).hasSize(3));
    soon(() -> assertThat(roles).endsWith(Role.STANDBY));

    assertThat(rig.committed(group)).containsExactly(0L);
    get(active.commit(records.get(0)));
    assertThat(rig.committed(group)).containsExactly(1L);
    fails(standby.commit(records.get(0)), Code.NOT_OWNER);
    fails(client.groups().seek(group, topic, Position.earliest()), Code.GROUP_IN_USE);
    fails(client.groups().delete(group), Code.GROUP_IN_USE);
    assertThat(get(client.groups().describe(group)).members())
        .extracting(member -> member.name() + " " + member.role())
        .containsExactly("one ACTIVE", "two STANDBY");
    get(active.close());

    soon(() -> assertThat(rig.committed(group)).containsExactly(3L));
    assertThat(texts).containsExactly("c");
    assertThat(roles).endsWith(Role.STANDBY, Role.ACTIVE);
    get(standby.close());
    assertThat(get(client.groups().seek(group, topic, Position.last(2)))).isEqualTo(Map.of(0, 1L));
    get(client.groups().delete(group));
    fails(client.groups().describe(group), Code.UNKNOWN_GROUP);
  }

  @Test
  void aPartitionMovesWithoutARepeatAndItsNewReaderIsNeverCalledStandby() {
    String topic = rig.topic(2);
    String[] all = IntStream.range(0, 700).mapToObj(String::valueOf).toArray(String[]::new);
    rig.send(topic, 0, all);
    rig.send(topic, 1, all);
    var options = new SubscribeOptions().setGroup(name());
    List<String> ids = Collections.synchronizedList(new ArrayList<>());
    Subscription slow = rig.subscribe(topic, options);
    var hurry = new AtomicBoolean();
    slow.handler(
        record -> {
          ids.add(record.id());
          if (!hurry.get()) {
            slow.pause();
            rig.vertx.setTimer(20, unused -> slow.resume());
          }
        });
    List<Role> roles = new CopyOnWriteArrayList<>();

    Subscription newcomer =
        rig.subscribe(topic, options)
            .roleHandler(roles::add)
            .handler(record -> ids.add(record.id()));
    soon(() -> assertThat(newcomer.partitions()).hasSize(1));
    hurry.set(true);

    soon(() -> assertThat(rig.committed(options.getGroup())).containsExactly(700L, 700L));
    assertThat(ids).hasSize(1400).doesNotHaveDuplicates();
    assertThat(roles).doesNotContain(Role.STANDBY).endsWith(Role.ACTIVE);
    assertThat(slow.partitions()).hasSize(1).doesNotContainAnyElementsOf(newcomer.partitions());
    get(Future.all(slow.close(), newcomer.close()));
  }
}
