package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.soon;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ViewTest extends ClientTestBase {
  private static final ViewOptions POSITIVE = new ViewOptions().setFilter("value > 0");

  @Test
  void aLookupSeesTheLastWriteExactly() {
    String topic = fixture.topic(3);
    Buffer key = Buffer.buffer(new byte[] {-1, 0});
    for (Buffer value :
        List.of(
            Buffer.buffer("{ \"a\":\n1.0 }"), Buffer.buffer(new byte[] {-2}), Buffer.buffer())) {
      var sent =
          NewRecord.of(value).withKey(key).withHeader("h", "é").withHeader(new Header("h", null));
      Place place = get(client.send(topic, sent));

      StoredRecord found = get(client.get(topic, key)).orElseThrow();

      assertThat(found.value()).isEqualTo(value);
      assertThat(found.key()).isEqualTo(key);
      assertThat(found.headers()).isEqualTo(sent.headers());
      StoredRecord read = fixture.readAll(topic, Position.earliest()).get((int) place.offset());
      assertThat(List.of(found.id(), found.timestamp()))
          .containsExactly(read.id(), read.timestamp());
    }
    get(client.send(topic, NewRecord.tombstone(key)));
    assertThat(get(client.get(topic, key))).isEmpty();
    assertThat(get(client.get(topic, "never"))).isEmpty();
    fails(client.get(topic, "k".repeat(7 << 20)), Code.TOO_LARGE);
    assertThat(fails(client.get("none", "k"), Code.UNKNOWN_TOPIC)).contains("none");
  }

  @Test
  void aViewDropsRowsThatGoOrStopMatchingAndTellsOfEachChange() {
    String topic = fixture.topic(1);
    put(topic, "a=1", "b=2", "c=0");
    View view = get(client.view(topic, POSITIVE));
    assertThat(texts(view)).isEqualTo(Map.of("a", "1", "b", "2"));
    List<String> changes = changesOf(view);

    put(topic, "e=text");
    soon(() -> assertThat(view.unevaluated()).isEqualTo(1));
    put(topic, "a=0", "b=3", "c=-1", "b=", "d=4");

    soon(() -> assertThat(changes).hasSize(6));
    assertThat(changes.subList(0, 2)).containsExactlyInAnyOrder("a: - 1", "b: - 2");
    assertThat(changes.subList(2, changes.size()))
        .containsExactly("a: 1 -", "b: 2 3", "b: 3 -", "d: - 4");
    assertThat(view.get("d")).map(StoredRecord::text).contains("4");
    assertThat(view.isLive()).isTrue();
    get(view.close());
    assertThat(view.isLive()).isFalse();
    assertThat(texts(view)).isEqualTo(Map.of("d", "4"));
  }

  @Test
  void aViewOfManyResponsesIsWholeWhenItIsReady() {
    String topic = fixture.topic(3);
    String padding = "x".repeat(500);
    put(
        topic,
        IntStream.range(0, 6000)
            .mapToObj(n -> n % 4000 + "=" + n + padding)
            .toArray(String[]::new));

    View view = get(client.view(topic));

    assertThat(view.size()).isEqualTo(4000);
    assertThat(view.get("0")).map(StoredRecord::text).contains(4000 + padding);
    get(view.close());
  }

  @Test
  void aViewThatCannotGoOnSaysWhy() {
    String topic = fixture.topic(1);
    put(topic, "a=1", "b=1");
    fails(client.view("none"), Code.UNKNOWN_TOPIC);
    fails(client.view(topic, new ViewOptions().setFilter("value >")), Code.BAD_REQUEST);
    fails(client.view(topic, new ViewOptions().setMaxRows(1)), Code.TOO_LARGE);

    Promise<Void> thrown = Promise.promise();
    get(client.view(topic))
        .exceptionHandler(thrown::fail)
        .changeHandler(
            change -> {
              throw new MillraceException(Code.OTHER, "the handler's");
            });
    assertThat(fails(thrown.future(), Code.OTHER)).isEqualTo("the handler's");

    Promise<Void> deleted = Promise.promise();
    get(client.view(topic)).exceptionHandler(deleted::fail);
    get(client.topics().delete(topic));
    fails(deleted.future(), Code.UNKNOWN_TOPIC);
  }

  @Test
  void closingTheClientEndsItsViewsAndRefusesNewCalls() {
    String topic = fixture.topic(1);
    MillraceClient other = get(MillraceClient.connect(fixture.vertx, fixture.broker.servers()));
    View view = get(other.view(topic));
    Future<?> underWay = other.get(topic, "k");

    get(other.close());

    get(underWay);
    assertThat(view.isLive()).isFalse();
    fails(other.get(topic, "k"), Code.CLOSED);
    fails(other.view(topic), Code.CLOSED);
  }

  @Test
  void aViewAndLookupsRideOutARestart() {
    String topic = fixture.topic(2);
    put(topic, "a=1", "b=1");
    View view = get(client.view(topic, POSITIVE));
    assertThat(get(client.get(topic, "a"))).isPresent();

    fixture.broker.restart();
    put(topic, "a=0", "c=1");

    assertThat(get(client.get(topic, "a"))).map(StoredRecord::text).contains("0");
    soon(() -> assertThat(texts(view)).isEqualTo(Map.of("b", "1", "c", "1")));
    get(view.close());
  }

  /** Each is {@code KEY=VALUE}, or {@code KEY=} for a tombstone. */
  private void put(String topic, String... pairs) {
    get(
        Future.all(
            Stream.of(pairs)
                .map(pair -> pair.split("=", -1))
                .map(
                    at ->
                        at[1].isEmpty()
                            ? NewRecord.tombstone(at[0])
                            : NewRecord.of(at[1]).withKey(at[0]))
                .map(record -> client.send(topic, record))
                .toList()));
  }

  private static Map<String, String> texts(View view) {
    return view.asMap().values().stream()
        .collect(Collectors.toMap(StoredRecord::keyText, StoredRecord::text));
  }

  private static List<String> changesOf(View view) {
    List<String> changes = new CopyOnWriteArrayList<>();
    view.changeHandler(
        change ->
            changes.add(change.key() + ": " + text(change.before()) + " " + text(change.after())));
    soon(() -> assertThat(changes).hasSize(view.size()));
    return changes;
  }

  private static String text(StoredRecord record) {
    return record == null ? "-" : record.text();
  }
}
