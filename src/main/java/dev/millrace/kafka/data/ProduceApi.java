package dev.millrace.kafka.data;

import dev.millrace.broker.BatchWriter.InTransaction;
import dev.millrace.broker.BatchWriter.Submission;
import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.Answer;
import dev.millrace.kafka.net.BadFrame;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Input;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Output;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.PartitionRequest.Appended;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Produce, read and written by hand: it is the hot path, its records must not be copied, and
 * Kafka's generated classes no longer know versions 0 to 2.
 */
final class ProduceApi {
  private static final int FIRST_WITH_BATCHES = 3;
  private static final int FIRST_WITH_STORAGE_ERROR = 4;
  private static final int FIRST_WITH_ZSTD = 7;
  private static final int FIRST_WITH_ABORTABLE = 11;
  private static final int FIRST_THAT_ADDS_PARTITIONS = 12;
  private static final int FIRST_WITH_TOPIC_IDS = 13;
  private static final Appended NOT_APPENDED = new Appended(-1, -1, -1);

  private record Terms(short acks, int timeoutMs, @Nullable InTransaction transaction) {}

  record TopicShare(TopicRef ref, List<PartitionShare> partitions) {}

  record PartitionShare(int index, ByteBuf records) {}

  private final Broker broker;

  ProduceApi(Broker broker) {
    this.broker = broker;
  }

  Future<Answer> handle(Call call, Input in) {
    int throttleMs =
        broker.quotas().writes().charge(call.principal(), in.unreadBytes(), broker.loop());
    String transactionalId = call.version() >= FIRST_WITH_BATCHES ? in.nullableString() : null;
    InTransaction transaction =
        transactionalId == null
            ? null
            : new InTransaction(transactionalId, call.version() >= FIRST_THAT_ADDS_PARTITIONS);
    short acks = in.readShort();
    var terms = new Terms(acks, in.readInt(), transaction);
    // All of the request is read first, so that a malformed one stores nothing.
    List<TopicShare> topics = readTopics(in, call.version());
    Metadata metadata = broker.topics().metadata(call.principal());
    List<Future<Appended>> outcomes = new ArrayList<>(1);
    for (TopicShare topic : topics) {
      for (PartitionShare partition : topic.partitions()) {
        outcomes.add(append(call, terms, metadata, topic.ref(), partition));
      }
    }
    Future<?> all = outcomes.size() == 1 ? outcomes.get(0) : Future.join(outcomes);
    return all.transform(
        done ->
            acks == 0
                ? silence(done.cause())
                : Future.succeededFuture(
                    out -> write(out, call.version(), topics, outcomes, throttleMs)));
  }

  static List<TopicShare> readTopics(Input in, short version) {
    List<TopicShare> topics = new ArrayList<>(1);
    for (int topicsLeft = in.arrayLength(); topicsLeft > 0; topicsLeft--) {
      TopicRef ref =
          version >= FIRST_WITH_TOPIC_IDS
              ? TopicRef.byId(in.readUuid())
              : TopicRef.byName(in.string());
      List<PartitionShare> partitions = new ArrayList<>(1);
      for (int left = in.arrayLength(); left > 0; left--) {
        partitions.add(new PartitionShare(in.readInt(), in.records()));
        in.skipTags();
      }
      in.skipTags();
      topics.add(new TopicShare(ref, partitions));
    }
    in.skipTags();
    return topics;
  }

  private static Future<Appended> append(
      Call call, Terms terms, Metadata metadata, TopicRef ref, PartitionShare share) {
    short acks = terms.acks();
    Topic topic;
    try {
      if (acks < -1 || acks > 1) {
        throw new Refusal(ErrorCode.INVALID_REQUIRED_ACKS, "acks must be 0, 1 or -1, not " + acks);
      }
      topic = ref.resolve(metadata);
      if (call.version() < FIRST_WITH_ZSTD && Batch.looksZstd(share.records())) {
        throw new Refusal(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, "zstd needs Produce v7 or later");
      }
    } catch (Refusal refusal) {
      return Future.failedFuture(refusal);
    }
    boolean classic = call.version() < FIRST_WITH_BATCHES;
    var submission =
        new Submission(
            topic,
            share.index(),
            share.records().retain(),
            classic,
            acks == -1,
            terms.timeoutMs(),
            terms.transaction());
    return call.client().writer().append(call.principal(), submission);
  }

  /** Hanging up is the only way to tell such a producer that something is wrong. */
  private static Future<Answer> silence(@Nullable Throwable failure) {
    return failure == null
        ? Future.succeededFuture(Answer.SILENCE)
        : Future.failedFuture(new BadFrame("a write with acks=0 failed: " + failure.getMessage()));
  }

  private static void write(
      Output out,
      short version,
      List<TopicShare> topics,
      List<Future<Appended>> outcomes,
      int throttleMs) {
    int next = 0;
    out.arrayLength(topics.size());
    for (TopicShare topic : topics) {
      if (version >= FIRST_WITH_TOPIC_IDS) {
        out.writeUuid(topic.ref().id());
      } else {
        out.string(topic.ref().name());
      }
      out.arrayLength(topic.partitions().size());
      for (PartitionShare partition : topic.partitions()) {
        out.writeInt(partition.index());
        writeOutcome(out, version, topic.ref(), outcomes.get(next++));
      }
      out.noTags();
    }
    if (version >= 1) {
      out.writeInt(throttleMs);
    }
    out.noTags();
  }

  private static void writeOutcome(
      Output out, short version, TopicRef ref, Future<Appended> outcome) {
    short code = ref.code(outcome.cause());
    if (code == Errors.KAFKA_STORAGE_ERROR.code() && version < FIRST_WITH_STORAGE_ERROR) {
      code = Errors.NOT_LEADER_OR_FOLLOWER.code();
    } else if (code == Errors.PRODUCER_FENCED.code()) {
      code = Errors.INVALID_PRODUCER_EPOCH.code();
    } else if (code == Errors.TRANSACTION_ABORTABLE.code() && version < FIRST_WITH_ABORTABLE) {
      code = Errors.INVALID_TXN_STATE.code();
    }
    Appended appended = outcome.succeeded() ? outcome.result() : NOT_APPENDED;
    out.writeShort(code);
    out.writeLong(appended.baseOffset());
    if (version >= 2) {
      out.writeLong(appended.logAppendTime());
    }
    if (version >= 5) {
      out.writeLong(appended.startOffset());
    }
    if (version >= 8) {
      out.arrayLength(0); // Errors by record. The message names the record.
      out.string(KafkaTypes.message(outcome.cause()));
    }
    out.noTags();
  }
}
