package dev.millrace.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FloodSummarizerTest {
  private static final long MINUTE_MS = 60_000;

  private final List<JsonObject> entries = new ArrayList<>();
  private final FloodSummarizer summarizer =
      new FloodSummarizer(
          MINUTE_MS,
          (timeMs, fields, count) ->
              entries.add(
                  new JsonObject(new String(EntryFormat.entry(timeMs, 1, fields, count), UTF_8))));

  @Test
  void repeatsComeAtGrowingIntervalsAndAreForgottenWhenTheyCease() {
    for (long nowMs = 0; nowMs < 3 * MINUTE_MS; nowMs += 100) {
      summarizer.add(refusal("ann", "10.0.0.1", "pay"), nowMs, nowMs);
      summarizer.tick(nowMs);
    }
    assertThat(entries)
        .extracting(entry -> entry.getLong("time"))
        .containsExactly(0L, 1000L, 5000L, 21_000L, 81_000L, 141_000L);

    summarizer.tick(4 * MINUTE_MS);
    summarizer.tick(5 * MINUTE_MS);

    assertThat(counted()).isEqualTo(1800);
    assertThat(summarizer.size()).isZero();
  }

  @Test
  void aUserWhoVariesRequestsIsSummarisedByNameAndHidesNoOtherUser() {
    for (int i = 0; i < 5000; i++) {
      summarizer.add(refusal("eve", "10.0.0.1", "topic-" + i), 0, 0);
    }
    summarizer.add(refusal("ann", "10.0.0.1", "pay"), 0, 0);
    assertThat(last().getString("resource")).isEqualTo("topic:pay");
    summarizer.flush();

    assertThat(entries).hasSize(FloodSummarizer.MAX_KINDS_PER_USER + 3);
    assertThat(last().getMap()).containsEntry("user", "eve").containsEntry("resource", "*");
    assertThat(counted()).isEqualTo(5001);
  }

  @Test
  void strangersAtManyAddressesHideNoUser() {
    for (int i = 0; i < 5000; i++) {
      var guess = refusal("user-" + i, "address-" + i, "t");
      summarizer.add(guess.endedBy(ErrorCode.SASL_AUTHENTICATION_FAILED), 0, 0);
    }
    assertThat(entries).hasSize(FloodSummarizer.MAX_KINDS_OF_STRANGERS + 1);

    summarizer.add(refusal("ann", "10.0.0.1", "pay"), 0, 0);

    assertThat(last().getMap()).containsEntry("user", "ann").containsEntry("address", "10.0.0.1");
  }

  @Test
  void anyFloodTakesBoundedMemoryAndIsCountedInFull() {
    var random = new Random(1);
    int events = 40_000;
    for (int i = 0; i < events; i++) {
      String user = "user-" + random.nextInt(1 + random.nextInt(50_000));
      AuditEvent event = refusal(user, "a" + random.nextInt(500), "t" + random.nextInt(3));
      summarizer.add(
          i % 4 == 0 ? event.endedBy(ErrorCode.SASL_AUTHENTICATION_FAILED) : event, i, i);
      if (i % 5000 == 0) {
        summarizer.tick(i);
      }
    }
    summarizer.flush();

    assertThat(summarizer.size())
        .isBetween(
            FloodSummarizer.MAX_KINDS_OF_USERS,
            FloodSummarizer.MAX_KINDS_OF_USERS + FloodSummarizer.MAX_KINDS_OF_STRANGERS + 2);
    assertThat(counted()).isEqualTo(events);
  }

  private JsonObject last() {
    return entries.get(entries.size() - 1);
  }

  private long counted() {
    return entries.stream().mapToLong(entry -> entry.getLong("count")).sum();
  }

  private static AuditEvent refusal(String user, String address, String topic) {
    return AuditEvent.of(Principal.user(user, address, 1), "topic.read", "topic:" + topic)
        .endedBy(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
  }
}
