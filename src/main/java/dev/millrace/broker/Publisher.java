package dev.millrace.broker;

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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes records that come one by one rather than in batches: it places, batches and stores them.
 */
public final class Publisher {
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
    Future<Future<List<Place>>> sent =
        topics
            .find(who, topicName, true)
            .compose(topic -> plan(who, topic, drafts, idempotencyKey))
            .map(this::send);
    return new Publication(sent.<Void>mapEmpty().otherwiseEmpty(), sent.compose(stored -> stored));
  }

  private Future<WritePlan> plan(
      Principal who, Topic topic, List<Draft> drafts, @Nullable String idempotencyKey) {
    Topics.requireWritable(topic);
    long nowMs = loop.nowMs();
    if (idempotencyKey == null) {
      long turn = keylessTurn++;
      return loop.computeWorkers().run(() -> WritePlan.plain(topic, drafts, turn, nowMs));
    }
    long producerId = Digests.producerId(who, topic, idempotencyKey);
    return findEarlier(topic, producerId)
        .compose(
            earlier ->
                loop.computeWorkers()
                    .run(
                        () -> {
                          KeyedWrite write = sameOrNew(earlier, topic, drafts);
                          return WritePlan.keyed(topic, drafts, producerId, write, nowMs);
                        }));
  }

  /** Asks every owner, because other records under the same key may have gone anywhere. */
  private Future<List<KeyedWrite>> findEarlier(Topic topic, long producerId) {
    List<Future<List<KeyedWrite>>> answers =
        owners.all().stream()
            .map(owner -> courier.ask(owner, new FindKeyedWrite(topic.id(), producerId)))
            .toList();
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
              var append = new Append(id, PartitionRequest.ANY_EPOCH, batch, true);
              answers.put(index, courier.ask(owners.of(id), append));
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
