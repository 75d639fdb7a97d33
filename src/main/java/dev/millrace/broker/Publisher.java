package dev.millrace.broker;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.partition.KeyedWrite;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.partition.PartitionRequest.FindKeyedWrite;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes records that come one by one rather than in batches: it places, batches and stores them.
 */
public final class Publisher {
  /** Long enough for a lost leader to be replaced. */
  private static final long RETRY_FOR_MS = 5000;

  /** Even, unlike {@link Backoff}, so that a write goes on as soon as there is a new leader. */
  private static final long RETRY_PAUSE_MS = 50;

  private static final int COMMIT_TIMEOUT_MS = 3000;

  /**
   * The two stages of a write. Once it is {@code handedOver}, later writes cannot overtake it; that
   * future never fails. {@code stored} has each record's place, in the order given.
   */
  public record Publication(Future<Void> handedOver, Future<List<Place>> stored) {}

  private final Loop loop;
  private final Courier courier;
  private final Owners owners;
  private final Topics topics;
  private long keylessTurn;

  Publisher(Loop loop, Courier courier, Owners owners, Topics topics) {
    this.loop = loop;
    this.courier = courier;
    this.owners = owners;
    this.topics = topics;
  }

  /**
   * Checks all the records before it stores any, and answers as {@code acks=all} would. The topic
   * is created if the node's settings allow. A repeat of the key, within {@link
   * KeyedWrite#LIFETIME_MS}, gives the first places and stores only what the first attempt did not.
   */
  public Publication publish(
      Principal who, String topicName, List<Draft> drafts, @Nullable String idempotencyKey) {
    Future<Topic> found = topics.findToWrite(who, topicName).map(Publisher::writable);
    if (topics.metadata(who).members().size() > 1) {
      Future<List<Place>> stored =
          found.compose(topic -> storeInCluster(who, topic, drafts, idempotencyKey));
      return new Publication(stored.<Void>mapEmpty().otherwiseEmpty(), stored);
    }
    Future<Future<List<Place>>> sent =
        found
            .compose(
                topic ->
                    idempotencyKey == null
                        ? plain(topic, drafts)
                        : keyed(who, topic, drafts, idempotencyKey))
            .map(this::send);
    return new Publication(sent.<Void>mapEmpty().otherwiseEmpty(), sent.compose(stored -> stored));
  }

  private static Topic writable(Topic topic) {
    Topics.requireWritable(topic);
    return topic;
  }

  /**
   * Between nodes a write can be lost or repeated, so it always goes under a key, and is retried.
   */
  private Future<List<Place>> storeInCluster(
      Principal who, Topic topic, List<Draft> drafts, @Nullable String idempotencyKey) {
    long ownId = KeyedWrite.producerId(ThreadLocalRandom.current().nextLong());
    var ownWrite = new KeyedWrite((short) 0, topic.partitions().size());
    long nowMs = loop.nowMs();
    Supplier<Future<WritePlan>> plan =
        idempotencyKey == null
            ? () ->
                loop.computeWorkers()
                    .run(() -> WritePlan.keyed(topic, drafts, ownId, ownWrite, nowMs))
            : () -> keyed(who, topics.metadata(who).require(topic.id()), drafts, idempotencyKey);
    Promise<List<Place>> stored = Promise.promise();
    attempt(plan, loop.steadyMs() + RETRY_FOR_MS, stored);
    return stored.future();
  }

  private void attempt(
      Supplier<Future<WritePlan>> plan, long deadlineMs, Promise<List<Place>> stored) {
    Attempt.of(plan)
        .compose(this::send)
        .onSuccess(stored::complete)
        .onFailure(
            failure -> {
              Refusal refusal = Refusal.of(failure);
              if (refusal.code().passes() && loop.steadyMs() < deadlineMs) {
                loop.after(RETRY_PAUSE_MS, () -> attempt(plan, deadlineMs, stored));
              } else {
                stored.fail(refusal);
              }
            });
  }

  private Future<WritePlan> plain(Topic topic, List<Draft> drafts) {
    long turn = keylessTurn++;
    long nowMs = loop.nowMs();
    return loop.computeWorkers().run(() -> WritePlan.plain(topic, drafts, turn, nowMs));
  }

  private Future<WritePlan> keyed(
      Principal who, Topic topic, List<Draft> drafts, String idempotencyKey) {
    long producerId = Digests.producerId(who, topic, idempotencyKey);
    long nowMs = loop.nowMs();
    return findEarlier(topic, producerId)
        .compose(
            earlier ->
                loop.computeWorkers()
                    .run(
                        () ->
                            WritePlan.keyed(
                                topic,
                                drafts,
                                producerId,
                                sameOrNew(earlier, topic, drafts),
                                nowMs)));
  }

  /**
   * Asks about every partition, because other records under the same key may have gone anywhere.
   */
  private Future<List<KeyedWrite>> findEarlier(Topic topic, long producerId) {
    Map<Address, List<Integer>> byOwner = new HashMap<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      byOwner
          .computeIfAbsent(owners.of(topic.partition(index)), unused -> new ArrayList<>())
          .add(index);
    }
    List<Future<List<KeyedWrite>>> answers = new ArrayList<>();
    byOwner.forEach(
        (owner, indexes) ->
            answers.add(
                Leaders.ask(courier, owner, new FindKeyedWrite(topic.id(), indexes, producerId))));
    return Future.all(answers)
        .map(unused -> answers.stream().flatMap(answer -> answer.result().stream()).toList());
  }

  private static KeyedWrite sameOrNew(List<KeyedWrite> earlier, Topic topic, List<Draft> drafts) {
    short fingerprint = Digests.fingerprint(drafts);
    if (earlier.stream().anyMatch(write -> write.fingerprint() != fingerprint)) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, KeyedWrite.REUSED);
    }
    return earlier.isEmpty()
        ? new KeyedWrite(fingerprint, topic.partitions().size())
        : earlier.get(0);
  }

  private Future<List<Place>> send(WritePlan plan) {
    Map<Integer, Future<Appended>> answers = new HashMap<>();
    plan.batches()
        .forEach(
            (index, batch) -> {
              var id = new PartitionId(plan.topicId(), index);
              var append =
                  new Append(id, PartitionRequest.ANY_EPOCH, batch, true, COMMIT_TIMEOUT_MS);
              answers.put(index, Leaders.ask(courier, owners.of(id), append));
            });
    return Future.join(List.copyOf(answers.values()))
        .map(
            unused -> {
              Map<Integer, Long> baseOffsets = new HashMap<>();
              answers.forEach(
                  (index, answer) -> baseOffsets.put(index, answer.result().baseOffset()));
              return plan.places(baseOffsets);
            });
  }
}
