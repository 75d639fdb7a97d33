package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.name;
import static dev.millrace.client.ClientFixture.soon;
import static dev.millrace.client.ClientFixture.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException.Code;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MemberTest extends ClientTestBase {
  @Test
  void aLateCommitDoesNotUndoASeekBack() {
    String group = name();
    Subscription member =
        fixture.subscribe(
            fixture.topic(1, "a", "b"),
            new SubscribeOptions().setGroup(group).setAutoCommit(false));
    List<StoredRecord> records = new CopyOnWriteArrayList<>();
    member.handler(records::add);
    soon(() -> assertThat(records).hasSize(2));

    get(member.pause().seek(Position.earliest()));
    get(member.commit(records.get(1)));

    assertThat(fixture.committed(group)).containsExactly(0L);
    get(member.close());
  }

  @Test
  @Tag("heavy")
  void aGroupOfClassicConsumersRefusesIt() {
    String topic = fixture.topic(1, "a");
    String group = name();
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            fixture.broker.servers(),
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
    String topic = fixture.topic(1, "a", "b", "c");
    var options = new SubscribeOptions().setGroup(name());
    Subscription first = fixture.subscribe(topic, options);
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
    assertThat(fixture.committed(options.getGroup())).containsExactly(1L);

    Subscription second = fixture.subscribe(topic, options);
    List<String> texts = texts(second.pause().fetch(2));
    soon(() -> assertThat(texts).containsExactly("b", "c"));
    get(second.close());

    assertThat(get(client.groups().describe(options.getGroup())).lag()).isEqualTo(1);
  }

  @Test
  void aStandbyTakesOverWhereTheLastCommitWas() {
    String topic = fixture.topic(1, "a", "b", "c");
    String group = name();
    var options = new SubscribeOptions().setGroup(group).setAutoCommit(false);
    Subscription active = fixture.subscribe(topic, options.setName("one"));
    List<StoredRecord> records = new CopyOnWriteArrayList<>();
    active.handler(records::add).revokeHandler(partitions -> active.commit(records.get(1)));
    Subscription standby = fixture.subscribe(topic, options.setName("two").setAutoCommit(true));
    List<Role> roles = new CopyOnWriteArrayList<>();
    List<String> texts = texts(standby.roleHandler(roles::add));
    soon(() -> assertThat(records).hasSize(3));
    soon(() -> assertThat(roles).endsWith(Role.STANDBY));

    assertThat(fixture.committed(group)).containsExactly(0L);
    get(active.commit(records.get(0)));
    assertThat(fixture.committed(group)).containsExactly(1L);
    fails(standby.commit(records.get(0)), Code.NOT_OWNER);
    fails(client.groups().seek(group, topic, Position.earliest()), Code.GROUP_IN_USE);
    fails(client.groups().delete(group), Code.GROUP_IN_USE);
    assertThat(get(client.groups().describe(group)).members())
        .extracting(member -> member.name() + " " + member.role())
        .containsExactly("one ACTIVE", "two STANDBY");
    get(active.close());

    soon(() -> assertThat(fixture.committed(group)).containsExactly(3L));
    assertThat(texts).containsExactly("c");
    assertThat(roles).endsWith(Role.STANDBY, Role.ACTIVE);
    get(standby.close());
    assertThat(get(client.groups().seek(group, topic, Position.last(2)))).isEqualTo(Map.of(0, 1L));
    get(client.groups().delete(group));
    fails(client.groups().describe(group), Code.UNKNOWN_GROUP);
  }

  @Test
  void aPartitionMovesWithoutARepeatAndItsNewReaderIsNeverCalledStandby() {
    String topic = fixture.topic(2);
    String[] all = IntStream.range(0, 700).mapToObj(String::valueOf).toArray(String[]::new);
    fixture.send(topic, 0, all);
    fixture.send(topic, 1, all);
    var options = new SubscribeOptions().setGroup(name());
    List<String> ids = Collections.synchronizedList(new ArrayList<>());
    Subscription slow = fixture.subscribe(topic, options);
    var hurry = new AtomicBoolean();
    slow.handler(
        record -> {
          ids.add(record.id());
          if (!hurry.get()) {
            slow.pause();
            fixture.vertx.setTimer(20, unused -> slow.resume());
          }
        });
    List<Role> roles = new CopyOnWriteArrayList<>();

    Subscription newcomer =
        fixture
            .subscribe(topic, options)
            .roleHandler(roles::add)
            .handler(record -> ids.add(record.id()));
    soon(() -> assertThat(newcomer.partitions()).hasSize(1));
    hurry.set(true);

    soon(() -> assertThat(fixture.committed(options.getGroup())).containsExactly(700L, 700L));
    assertThat(ids).hasSize(1400).doesNotHaveDuplicates();
    assertThat(roles).doesNotContain(Role.STANDBY).endsWith(Role.ACTIVE);
    assertThat(slow.partitions()).hasSize(1).doesNotContainAnyElementsOf(newcomer.partitions());
    get(Future.all(slow.close(), newcomer.close()));
  }

  @Test
  @Tag("heavy")
  void byDefaultAJobOfSeveralSecondsIsNotStartedByAnotherMemberToo() {
    assertThat(startsOfJob(new SubscribeOptions(), 7_000)).isEqualTo(1);
  }

  @Test
  void aJobThatOutlastsTheRebalanceTimeoutGoesToAnotherMember() {
    var options = new SubscribeOptions().setRebalanceTimeout(Duration.ofMillis(50));

    assertThat(startsOfJob(options, 600_000)).isEqualTo(2);
  }

  /** How often a job is started whose partition is revoked while it runs. */
  private int startsOfJob(SubscribeOptions options, long jobMs) {
    String topic = fixture.topic(2);
    fixture.send(topic, 1, "job");
    var starts = new AtomicInteger();
    Subscription first = fixture.subscribe(topic, options.setGroup(name()));
    first.handler(
        record -> {
          first.pause();
          starts.incrementAndGet();
          fixture.vertx.setTimer(jobMs, unused -> first.resume());
        });
    soon(() -> assertThat(starts).hasValue(1));
    Subscription second =
        fixture.subscribe(topic, options).handler(record -> starts.incrementAndGet());

    soon(() -> assertThat(second.partitions()).containsExactly(1));
    soon(() -> assertThat(fixture.committed(options.getGroup())).containsExactly(0L, 1L));
    get(Future.all(first.close(), second.close()));
    return starts.get();
  }
}
