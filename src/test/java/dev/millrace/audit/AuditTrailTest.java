package dev.millrace.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.millrace.config.Config;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

class AuditTrailTest {
  private static final Principal ANN = Principal.user("ann", "10.0.0.1", 1);
  private static final AuditEvent DELETION = AuditEvent.of(ANN, "topic.delete", "topic:pay");

  private final Logger logger = (Logger) LoggerFactory.getLogger(AuditTrail.class);
  private final ListAppender<ILoggingEvent> log = new ListAppender<>();
  private final AuditTrail trail = new AuditTrail(Config.of(Map.of("audit.summary-ms", "0")));

  @BeforeEach
  void captureLog() {
    log.start();
    logger.addAppender(log);
    logger.setAdditive(false);
  }

  @AfterEach
  void releaseLog() {
    logger.detachAppender(log);
    logger.setAdditive(true);
  }

  @Test
  void anEntryHasExactlyTheseBytes() {
    AuditEvent event =
        DELETION.with("offsets", Map.of(0, 5L)).endedBy(ErrorCode.TOPIC_AUTHORIZATION_FAILED);

    assertThat(EntryFormat.entry(1234, 2, EntryFormat.fields(event, false), 3))
        .asString(UTF_8)
        .isEqualTo(
            """
            {"time":1234,"user":"ann","address":"10.0.0.1","action":"topic.delete",\
            "resource":"topic:pay","allowed":false,"outcome":"refused",\
            "error":"TOPIC_AUTHORIZATION_FAILED","detail":{"offsets":{"0":5}},\
            "count":3,"node":2,"version":1}""");
  }

  @Test
  void anEntryIsLoggedAsOneLineWhateverItsTextHolds() {
    String text = "é😀\"}\r\n" + (char) 0x1b + (char) 0x85 + (char) 0x2028 + (char) 0xd800 + "{}";
    trail.record(AuditEvent.of(Principal.user(text, "::1", 1), "x", text).with(text, text));

    String line = log.list.get(0).getFormattedMessage();
    assertThat(line).doesNotContainPattern("[\\p{Cc}\\p{Zl}]");
    assertThat(trail.unwritten(1).get(0)).asString(UTF_8).isEqualTo(line);
    assertThat(new JsonObject(line).getString("resource")).startsWith("é😀\"}\r\n").endsWith("{}");
  }

  @Test
  void anEntryHasABoundedSize() {
    String huge = "\0".repeat(5000);
    AuditEvent event = AuditEvent.of(ANN, "x", huge).with("all", Collections.nCopies(9999, huge));
    trail.record(event);
    trail.record(event.as(Outcome.FAILED));

    List<byte[]> entries = trail.unwritten(Long.MAX_VALUE);
    assertThat(entries.get(0)).hasSizeLessThan(300_000);
    assertThat(entries.get(1)).hasSizeLessThan(15_000);
    assertThat(unwritten()).allMatch(entry -> entry.getBoolean("truncated"));
  }

  @ParameterizedTest
  @CsvSource({
    "false, REQUEST_TIMED_OUT, unknown, true",
    "false, NOT_COORDINATOR, unknown, true",
    "true, REQUEST_TIMED_OUT, failed, true",
    "false, POLICY_VIOLATION, failed, true",
    "false, TOPIC_AUTHORIZATION_FAILED, refused, false"
  })
  void aChangeThatFailsIsNotDoneAndItsMessageIsLeftOut(
      boolean isDryRun, ErrorCode code, String outcome, boolean allowed) {
    var failure = new BrokerException(code, "secret");

    Future<?> result =
        trail.change(DELETION.dryRunIf(isDryRun), () -> Future.failedFuture(failure));

    assertThat(result.cause()).isSameAs(failure);
    JsonObject entry = unwritten().get(0);
    assertThat(entry.getMap()).containsEntry("outcome", outcome).containsEntry("allowed", allowed);
    assertThat(entry.encode()).doesNotContain("secret");
  }

  @Test
  void aFloodWhileTheTopicIsAwayDisplacesNoChangeAndLeavesANote() {
    int flood = 2 * EntryQueue.MAX_OTHER_BYTES / 1000;
    for (int i = 0; i < flood; i++) {
      trail.record(AuditEvent.of(ANN, "topic.read", "t".repeat(1000)).as(Outcome.REFUSED));
    }
    trail.record(DELETION);

    List<JsonObject> held = unwritten();
    assertThat(held.size()).isLessThan(flood / 2);
    assertThat(held.get(held.size() - 1).getString("action")).isEqualTo("topic.delete");
    assertThat(log.list).hasSize(flood + 1);
    trail.markWritten(held.size());
    assertThat(unwritten().get(0).getJsonObject("detail").getMap())
        .isEqualTo(Map.of("changes", 0, "others", flood + 1 - held.size()));
  }

  @Test
  void turnedOffItRecordsNothing() {
    var off = new AuditTrail(Config.of(Map.of("audit.enabled", "false")));
    off.record(DELETION);
    off.loggedIn("password", ANN);

    assertThat(off.unwritten(1)).isEmpty();
    assertThat(log.list).isEmpty();
  }

  private List<JsonObject> unwritten() {
    return trail.unwritten(Long.MAX_VALUE).stream()
        .map(entry -> new JsonObject(new String(entry, UTF_8)))
        .toList();
  }
}
