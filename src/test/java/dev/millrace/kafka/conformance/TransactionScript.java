package dev.millrace.kafka.conformance;

import static dev.millrace.kafka.conformance.Cases.error;
import static dev.millrace.testing.RawClient.until;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.RawTransactor;
import dev.millrace.testing.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;

/**
 * Plays steps of the form {@code [old-]WORD[:ARGUMENT][@VERSION]} on a new topic, group and
 * transactional id. {@code old-} speaks as the producer that {@code keep} saw.
 */
final class TransactionScript {
  private static final Pattern STEP = Pattern.compile("(old-)?([a-z-]+)(?::([^@]+))?(?:@(\\d+))?");
  private static final Set<String> PASSING =
      Set.of(
          "CONCURRENT_TRANSACTIONS",
          "COORDINATOR_LOAD_IN_PROGRESS",
          "COORDINATOR_NOT_AVAILABLE",
          "NOT_COORDINATOR",
          "NOT_ENOUGH_REPLICAS");

  private final RawClient client;
  private final Wire wire;
  private final Named topic;
  private final String group;
  private final Map<Short, Integer> sequences = new HashMap<>();
  private RawTransactor producer;
  private RawTransactor kept;
  private int offset;

  TransactionScript(RawClient client) {
    this.client = client;
    wire = client.wire();
    topic = client.topic(1);
    group = topic.name();
    producer = new RawTransactor(wire, topic.name());
    until(() -> producer.findCoordinator() == 0);
  }

  String play(String steps) {
    List<String> responses = new ArrayList<>();
    for (String step : steps.split(" ", -1)) {
      var response = new AtomicReference<String>();
      until(
          () -> {
            response.set(take(step));
            return !PASSING.contains(response.get());
          });
      until(() -> !producer.describe().transactionState().startsWith("Prepare"));
      responses.add(response.get());
    }
    return String.join(", ", responses);
  }

  private String take(String step) {
    Matcher parts = STEP.matcher(step);
    if (!parts.matches()) {
      throw new IllegalArgumentException(step);
    }
    RawTransactor who = parts.group(1) == null ? producer : kept.copy();
    String argument = parts.group(3);
    IntUnaryOperator version =
        newest -> parts.group(4) == null ? newest : Integer.parseInt(parts.group(4));
    int timeoutMs =
        argument != null && step.startsWith("init") ? Integer.parseInt(argument) : 60_000;
    String word = parts.group(2);
    return switch (word) {
      case "init" -> init(timeoutMs, version.applyAsInt(5));
      case "reinit" -> epochOr(who.init(timeoutMs, version.applyAsInt(5)), who);
      case "add", "verify" ->
          error(
              who.add(topic.name(), List.of(0), word.equals("verify"), version.applyAsInt(5))
                  .get(0));
      case "add-unknown" ->
          Cases.each(
              who.add(topic.name(), List.of(0, 1), false, version.applyAsInt(5)), Cases::error);
      case "add-nothing" ->
          who.add(topic.name(), List.of(), false, version.applyAsInt(5)).toString();
      case "write" -> write(who, version.applyAsInt(13));
      case "untransacted" ->
          error(
              client
                  .produce(topic, 0, Batches.fromProducer(who.producerId, who.epoch, 1, "v"))
                  .errorCode());
      case "group" -> error(who.addGroup(group, version.applyAsInt(4)));
      case "offset", "offset-unknown", "member" -> {
        var request =
            who.offsetCommit(
                group, word.equals("offset-unknown") ? Cases.MISSING : topic, offset + 1);
        if (word.equals("member")) {
          request.setMemberId("nobody").setGenerationIdOrMemberEpoch(3);
        }
        yield counted(who.commitOffset(request, version.applyAsInt(6)));
      }
      case "commit", "abort" -> epochOr(who.end(word.equals("commit"), version.applyAsInt(5)), who);
      case "plain" -> plainCommit();
      case "fetch", "peek" -> fetch(word.equals("fetch"));
      case "state" -> state();
      case "stable" -> "stable to " + stableOffset();
      case "producers" -> producers();
      case "marker" ->
          error(who.abortByHand(topic, argument == null ? who.epoch : Short.parseShort(argument)));
      case "list" -> list(new ListTransactionsRequestData().setStateFilters(List.of(argument)));
      case "list-older" -> list(new ListTransactionsRequestData().setDurationFilter(600_000));
      case "list-bad" -> list(new ListTransactionsRequestData().setTransactionalIdPattern("("));
      default -> prepare(word);
    };
  }

  /** The steps that send nothing of their own. */
  private String prepare(String word) {
    switch (word) {
      case "keep" -> kept = producer.copy();
      case "unnamed" -> producer = new RawTransactor(wire, "");
      case "stranger" -> producer.producerId += 1_000_000;
      case "ahead" -> producer.epoch++;
      case "skip" -> sequences.put(producer.epoch, 3);
      case "timeout" -> until(() -> !producer.describe().transactionState().equals("Ongoing"));
      default -> throw new IllegalArgumentException(word);
    }
    return "-";
  }

  private String init(int timeoutMs, int version) {
    var fresh = new RawTransactor(wire, producer.id);
    short code = fresh.init(timeoutMs, version);
    producer = code == 0 ? fresh : producer;
    return epochOr(code, fresh);
  }

  private String write(RawTransactor who, int version) {
    if (who.producerId < 0) {
      who = who.copy();
      who.producerId = 1_000_000;
      who.epoch = 0;
    }
    short code = who.write(topic, 0, sequences.getOrDefault(who.epoch, 0), "v", version);
    sequences.merge(who.epoch, code == 0 ? 1 : 0, Integer::sum);
    return error(code);
  }

  private String plainCommit() {
    var asked = new OffsetCommitRequestTopic().setName(topic.name());
    asked.partitions().add(new OffsetCommitRequestPartition().setCommittedOffset(offset + 1));
    var request = new OffsetCommitRequestData().setGroupId(group).setTopics(List.of(asked));
    var response = wire.call(OffsetCommitResponseData.class, request, 8);
    return counted(response.topics().get(0).partitions().get(0).errorCode());
  }

  private String counted(short code) {
    offset += code == 0 ? 1 : 0;
    return error(code);
  }

  private String fetch(boolean requireStable) {
    var asked = new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0));
    var request = new OffsetFetchRequestData().setGroupId(group).setTopics(List.of(asked));
    var response =
        wire.call(OffsetFetchResponseData.class, request.setRequireStable(requireStable), 7);
    var found = response.topics().get(0).partitions().get(0);
    return found.errorCode() == 0 ? "offset " + found.committedOffset() : error(found.errorCode());
  }

  private String state() {
    var state = producer.describe();
    return state.errorCode() != 0
        ? error(state.errorCode())
        : "%s at epoch %d with %d topics"
            .formatted(state.transactionState(), state.producerEpoch(), state.topics().size());
  }

  private long stableOffset() {
    var request = RawClient.listing(topic, new ListOffsetsPartition().setTimestamp(-1));
    var response = wire.call(ListOffsetsResponseData.class, request.setIsolationLevel((byte) 1));
    return response.topics().get(0).partitions().get(0).offset();
  }

  private String producers() {
    var asked =
        new DescribeProducersRequestData.TopicRequest()
            .setName(topic.name())
            .setPartitionIndexes(List.of(0));
    var request = new DescribeProducersRequestData();
    request.topics().add(asked);
    var response = wire.call(DescribeProducersResponseData.class, request);
    return Cases.each(
        response.topics().get(0).partitions().get(0).activeProducers(),
        it ->
            "open at %d under coordinator %d"
                .formatted(it.currentTxnStartOffset(), it.coordinatorEpoch()));
  }

  private String list(ListTransactionsRequestData request) {
    request.setProducerIdFilters(List.of(producer.producerId));
    var response = wire.call(ListTransactionsResponseData.class, request);
    return response.errorCode() != 0
        ? error(response.errorCode())
        : "%d found and %s unknown"
            .formatted(response.transactionStates().size(), response.unknownStateFilters());
  }

  private static String epochOr(short code, RawTransactor who) {
    return code == 0 ? "epoch " + who.epoch : error(code);
  }
}
