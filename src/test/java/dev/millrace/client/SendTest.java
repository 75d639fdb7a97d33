package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.core.streams.WriteStream;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SendTest extends ClientTestBase {
  @Test
  void aRecordComesBackWhole() {
    String topic = fixture.topic(3);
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
    fixture.send(topic, 2, "");

    assertThat(get(sent)).isEqualTo(new Place(topic, 2, 0));
    List<StoredRecord> read = fixture.readAll(topic, Position.earliest());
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
  @Tag("heavy")
  void aTopicThatCannotBeWrittenHoldsUpNoOther() {
    String topic = fixture.topic(1, "known");
    Future<Place> missing = client.send("missing", NewRecord.of("a"));
    String narrow = fixture.topic(1);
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
    Subscription source =
        fixture.subscribe(fixture.topic(1, all), new SubscribeOptions().setFollow(false));
    String copy = fixture.topic(1);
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
    assertThat(fixture.readAll(copy, Position.earliest()))
        .extracting(StoredRecord::text)
        .containsExactly(all);
    fails(writer.write(NewRecord.of("late")), Code.CLOSED);
  }

  @Test
  void aWritersEndReportsAFailedWrite() {
    WriteStream<NewRecord> writer = client.writer(fixture.topic(1));
    writer.write(NewRecord.of("x".repeat(2 << 20)));

    fails(writer.end(NewRecord.of("fine")), Code.TOO_LARGE);
  }
}
