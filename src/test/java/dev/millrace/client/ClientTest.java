package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.name;
import static dev.millrace.client.ClientFixture.soon;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.internal.VertxInternal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ClientTest extends ClientTestBase {
  @Test
  void resultsAndRecordsComeOnTheCallersContext() {
    String topic = fixture.topic(1, "a");
    Context context = ((VertxInternal) fixture.vertx).createEventLoopContext();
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
    String topic = fixture.topic(1);
    MillraceClient other = get(MillraceClient.connect(fixture.vertx, fixture.broker.servers()));
    Subscription subscription = get(other.subscribe(topic));
    other.send(topic, NewRecord.of("last"));

    get(other.close());

    assertThat(fixture.readAll(topic, Position.earliest())).hasSize(1);
    assertThat(get(subscription.collect(Collectors.counting()))).isZero();
    fails(other.send(topic, NewRecord.of("late")), Code.CLOSED);
    fails(other.subscribe(topic), Code.CLOSED);
    fails(other.groups().list(), Code.CLOSED);
  }
}
