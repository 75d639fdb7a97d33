package dev.millrace.broker.produce;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.broker.rpc.LeaderRpc;
import dev.millrace.broker.schema.Schemas;
import dev.millrace.bus.Address;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.FindIdempotencyKey;
import dev.millrace.record.ProduceRecord;
import dev.millrace.record.RecordContents;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Produces records that arrive unbatched, as from web clients: partitions, batches and appends
 * them.
 */
public final class RecordPublisher {
  /** Long enough for a lost leader to be replaced. */
  private static final long RETRY_TIMEOUT_MS = 5000;

  /** Constant rather than exponential, so that a write goes on as soon as there is a new leader. */
  private static final long RETRY_DELAY_MS = 50;

  private static final int COMMIT_TIMEOUT_MS = 3000;

  /**
   * The two stages of a write. Once it is {@code sequenced}, later writes cannot overtake it; that
   * future never fails. {@code stored} has each record's partition and offset, in the order given.
   */
  public record Publication(Future<Void> sequenced, Future<List<PartitionOffset>> stored) {}

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final PartitionOwners owners;
  private final TopicManager topics;
  private final Schemas schemas;
  private final RepeatVerifier repeats;
  private long nextKeylessPartition;

  public RecordPublisher(
      Loop loop, RpcEndpoint rpc, PartitionOwners owners, TopicManager topics, Schemas schemas) {
    this.schemas = schemas;
    this.loop = loop;
    this.rpc = rpc;
    this.owners = owners;
    this.topics = topics;
    repeats = new RepeatVerifier(loop, rpc, owners);
  }

  /**
   * Validates all the records before it stores any, and completes as {@code acks=all} would. The
   * topic is created if the node's settings allow. A repeat of the idempotency key, within its
   * lifetime of two minutes, returns the first attempt's offsets and stores only what that attempt
   * did not.
   */
  public Publication publish(
      Principal principal,
      String topicName,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey) {
    return publish(principal, topicName, null, records, idempotencyKey);
  }

  /** With a {@code topicId} it writes only to that topic, and so never creates one. */
  public Publication publish(
      Principal principal,
      String topicName,
      @Nullable UUID topicId,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey) {
    Future<Publication> begun =
        (topicId == null
                ? topics.findForWrite(principal, topicName)
                : topics.requireForWrite(principal, topicName, topicId))
            .compose(
                topic -> {
                  topics.requireWritable(principal, topic);
                  // How records under a key are prepared depends on whether they are a repeat.
                  return idempotencyKey == null
                      ? prepare(principal, topic, records)
                          .map(encoded -> place(principal, topic, encoded, null))
                      : Future.succeededFuture(place(principal, topic, records, idempotencyKey));
                });
    return new Publication(
        begun.compose(Publication::sequenced).otherwiseEmpty(), begun.compose(Publication::stored));
  }

  /** Fails where {@link #publish} would refuse the records, and stores nothing. */
  public Future<Void> validate(Principal principal, String topicName, List<ProduceRecord> records) {
    return topics
        .findForWrite(principal, topicName)
        .compose(
            topic -> {
              topics.requireWritable(principal, topic);
              return prepare(principal, topic, records)
                  .compose(encoded -> planWithoutKey(topic, encoded));
            })
        .mapEmpty();
  }

  /** For the node's own writes to an internal topic, which no client's request may reach. */
  public Future<List<PartitionOffset>> publishAsNode(
      Topic topic, List<ProduceRecord> records, @Nullable String idempotencyKey) {
    return store(Principal.NODE, Future.succeededFuture(topic), records, idempotencyKey).stored();
  }

  private Future<List<ProduceRecord>> prepare(
      Principal principal, Topic topic, List<ProduceRecord> records) {
    return schemas
        .encoder()
        .encode(principal, records)
        .compose(
            encoded ->
                schemas
                    .validator()
                    .validate(
                        topic,
                        Lists.transform(
                            encoded,
                            it -> new RecordContents(0, it.key(), it.value(), it.headers())))
                    .map(encoded));
  }

  private Publication place(
      Principal principal,
      Topic topic,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey) {
    Future<Topic> placed = topics.beginPlacedWrite(topic);
    Publication publication = store(principal, placed, records, idempotencyKey);
    publication.stored().onComplete(unused -> placed.onSuccess(topics::endPlacedWrite));
    return publication;
  }

  private Publication store(
      Principal principal,
      Future<Topic> found,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey) {
    if (topics.metadata(principal).registrations().size() > 1) {
      Future<List<PartitionOffset>> stored =
          found.compose(topic -> storeInCluster(principal, topic, records, idempotencyKey));
      return new Publication(stored.<Void>mapEmpty().otherwiseEmpty(), stored);
    }
    Future<Future<List<PartitionOffset>>> sent =
        found
            .compose(
                topic ->
                    idempotencyKey == null
                        ? planWithoutKey(topic, records)
                        : planWithKey(principal, topic, records, idempotencyKey))
            .map(this::send);
    return new Publication(sent.<Void>mapEmpty().otherwiseEmpty(), sent.compose(stored -> stored));
  }

  /**
   * Between nodes a write can be lost or duplicated, so it always has an idempotency key, and is
   * retried.
   */
  private Future<List<PartitionOffset>> storeInCluster(
      Principal principal,
      Topic topic,
      List<ProduceRecord> records,
      @Nullable String idempotencyKey) {
    long ownId = IdempotencyKeyWrite.producerId(loop.randomLong());
    int count = topic.partitions().size();
    IdempotencyKeyWrite ownWrite = new RequestFingerprint(0).toWrite(count);
    long nowMs = loop.nowMs();
    Supplier<Future<PartitionedBatches>> plan =
        idempotencyKey == null
            ? () ->
                loop.computeWorkers()
                    .run(
                        () ->
                            PartitionedBatches.withKey(
                                topic, records, ownId, ownWrite, count, nowMs))
            : () ->
                planWithKey(
                    principal,
                    topics.metadata(principal).require(topic.id()),
                    records,
                    idempotencyKey);
    Promise<List<PartitionOffset>> stored = Promise.promise();
    attempt(plan, loop.monotonicMs() + RETRY_TIMEOUT_MS, stored);
    return stored.future();
  }

  private void attempt(
      Supplier<Future<PartitionedBatches>> plan,
      long deadlineMs,
      Promise<List<PartitionOffset>> stored) {
    Futures.attempt(plan)
        .compose(this::send)
        .onSuccess(stored::complete)
        .onFailure(
            failure -> {
              BrokerException error = BrokerException.of(failure);
              if (error.code().isRetriable() && loop.monotonicMs() < deadlineMs) {
                loop.after(RETRY_DELAY_MS, () -> attempt(plan, deadlineMs, stored));
              } else {
                stored.fail(error);
              }
            });
  }

  private Future<PartitionedBatches> planWithoutKey(Topic topic, List<ProduceRecord> records) {
    long keylessPartition = nextKeylessPartition++;
    long nowMs = loop.nowMs();
    return loop.computeWorkers()
        .run(() -> PartitionedBatches.withoutKey(topic, records, keylessPartition, nowMs));
  }

  private Future<PartitionedBatches> planWithKey(
      Principal principal, Topic topic, List<ProduceRecord> records, String idempotencyKey) {
    long producerId = IdempotencyHash.producerId(principal, topic, idempotencyKey);
    long nowMs = loop.nowMs();
    return findEarlier(topic, producerId)
        .compose(
            earlier ->
                earlier.isEmpty()
                    ? prepare(principal, topic, records)
                        .compose(encoded -> planFirst(topic, encoded, producerId, nowMs))
                    : planRepeat(principal, topic, records, earlier, producerId, nowMs));
  }

  private Future<PartitionedBatches> planFirst(
      Topic topic, List<ProduceRecord> records, long producerId, long nowMs) {
    int count = topic.partitions().size();
    return loop.computeWorkers()
        .run(
            () -> {
              IdempotencyKeyWrite write = IdempotencyHash.fingerprint(records).toWrite(count);
              return PartitionedBatches.withKey(topic, records, producerId, write, count, nowMs);
            });
  }

  /**
   * Queries every partition, because other records under the same key may have gone to any of them.
   */
  private Future<List<IdempotencyKeyWrite>> findEarlier(Topic topic, long producerId) {
    Map<Address, List<Integer>> byOwner = new HashMap<>();
    for (int index = 0; index < topic.partitions().size(); index++) {
      byOwner
          .computeIfAbsent(owners.of(topic.partition(index)), unused -> new ArrayList<>())
          .add(index);
    }
    List<Future<List<IdempotencyKeyWrite>>> responses = new ArrayList<>();
    byOwner.forEach(
        (owner, indexes) ->
            responses.add(
                LeaderRpc.call(
                    rpc, owner, new FindIdempotencyKey(topic.id(), indexes, producerId))));
    return Future.all(responses)
        .map(unused -> responses.stream().flatMap(response -> response.result().stream()).toList());
  }

  /**
   * Two requests that raced under one key may both be stored, in different partitions. Either may
   * be repeated.
   */
  private Future<PartitionedBatches> planRepeat(
      Principal principal,
      Topic topic,
      List<ProduceRecord> records,
      List<IdempotencyKeyWrite> earlier,
      long producerId,
      long nowMs) {
    return schemas
        .encoder()
        .findEncoding(
            principal, records, encoded -> asRepeat(earlier, topic, encoded, producerId, nowMs))
        .recover(failure -> Future.failedFuture(refusalOfRepeat(BrokerException.of(failure))))
        .map(plan -> plan.orElseThrow(IdempotencyKeyWrite::reusedError));
  }

  private static Optional<PartitionedBatches> asRepeat(
      List<IdempotencyKeyWrite> earlier,
      Topic topic,
      List<ProduceRecord> records,
      long producerId,
      long nowMs) {
    RequestFingerprint fingerprint = IdempotencyHash.fingerprint(records);
    for (IdempotencyKeyWrite write : earlier) {
      OptionalInt countThen = fingerprint.partitionCountOf(write, topic.partitions().size());
      if (countThen.isPresent()) {
        return Optional.of(
            PartitionedBatches.withKey(
                topic, records, producerId, write, countThen.getAsInt(), nowMs));
      }
    }
    return Optional.empty();
  }

  /** The refusal itself would say that nothing is stored, and invite a write under a new key. */
  private static BrokerException refusalOfRepeat(BrokerException refusal) {
    return refusal.code().isRetriable()
        ? refusal
        : new BrokerException(
            ErrorCode.UNKNOWN_SERVER_ERROR,
            "An earlier attempt stored some or all of these records, which the topic now refuses: "
                + refusal.getMessage());
  }

  private Future<List<PartitionOffset>> send(PartitionedBatches plan) {
    Map<Integer, Future<AppendResult>> responses = new HashMap<>();
    plan.batches()
        .forEach(
            (index, batch) -> {
              var id = new PartitionId(plan.topicId(), index);
              var append =
                  new Append(id, PartitionRequest.ANY_EPOCH, batch, true, COMMIT_TIMEOUT_MS);
              responses.put(
                  index,
                  LeaderRpc.call(rpc, owners.of(id), append)
                      .compose(result -> verifyIfDuplicate(plan, id, result)));
            });
    return Future.join(List.copyOf(responses.values()))
        .map(
            unused -> {
              Map<Integer, Long> baseOffsets = new HashMap<>();
              responses.forEach(
                  (index, response) -> baseOffsets.put(index, response.result().baseOffset()));
              return plan.offsets(baseOffsets);
            });
  }

  private Future<AppendResult> verifyIfDuplicate(
      PartitionedBatches plan, PartitionId id, AppendResult result) {
    return result.isDuplicate()
        ? repeats
            .verify(id, result.baseOffset(), requireNonNull(plan.records().get(id.index())))
            .map(result)
        : Future.succeededFuture(result);
  }
}
