package dev.millrace.kafka.records;

import dev.millrace.broker.Broker;
import dev.millrace.broker.produce.ProduceBatch;
import dev.millrace.broker.produce.ProduceTransaction;
import dev.millrace.kafka.protocol.AdvertisedEndpoints;
import dev.millrace.kafka.protocol.FatalRequestException;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.ResponseBody;
import dev.millrace.kafka.protocol.ResponseWriter;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.Batch;
import dev.millrace.record.InvalidRecordsException;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Produce, read and written by hand: it is the hot path, its records must not be copied, and
 * Kafka's generated classes no longer know versions 0 to 2.
 */
final class ProduceApi {
  private static final int FIRST_WITH_BATCHES = 3;
  private static final int FIRST_WITH_STORAGE_ERROR = 4;
  private static final int FIRST_WITH_ZSTD = 7;
  private static final int FIRST_WITH_RECORD_ERRORS = 8;
  private static final int FIRST_WITH_ABORTABLE = 11;
  private static final int FIRST_THAT_ADDS_PARTITIONS = 12;
  private static final int FIRST_WITH_TOPIC_IDS = 13;

  /** In one response. Twice the records in the largest batch that librdkafka makes by default. */
  private static final int MAX_RECORD_ERRORS = 20_000;

  private static final AppendResult NOT_APPENDED = new AppendResult(-1, -1, -1, false);

  private record ProduceOptions(
      short acks, int timeoutMs, @Nullable ProduceTransaction transaction) {}

  record TopicData(TopicRef ref, List<PartitionData> partitions) {}

  record PartitionData(int index, ByteBuf records) {}

  private final Broker broker;

  ProduceApi(Broker broker) {
    this.broker = broker;
  }

  Future<ResponseBody> handle(RequestContext context, RequestReader in) {
    int throttleMs =
        broker
            .quotas()
            .writes()
            .record(context.principal(), context.clientId(), in.unreadBytes(), broker.loop());
    String transactionalId =
        context.version() >= FIRST_WITH_BATCHES ? in.readNullableString() : null;
    ProduceTransaction transaction =
        transactionalId == null
            ? null
            : new ProduceTransaction(
                transactionalId, context.version() >= FIRST_THAT_ADDS_PARTITIONS);
    short acks = in.readShort();
    var options = new ProduceOptions(acks, in.readInt(), transaction);
    // All of the request is read first, so that a malformed one stores nothing.
    List<TopicData> topics = readTopics(in, context.version());
    Metadata metadata = broker.topics().metadata(context.principal());
    List<Future<AppendResult>> results = new ArrayList<>(1);
    for (TopicData topic : topics) {
      for (PartitionData partition : topic.partitions()) {
        results.add(
            context
                .client()
                .pipeline()
                .send(
                    topic.ref().hashCode(),
                    partition.index(),
                    partition.records(),
                    follows ->
                        append(context, options, metadata, topic.ref(), partition, follows)));
      }
    }
    Future<?> all = results.size() == 1 ? results.get(0) : Future.join(results);
    return all.transform(
        done ->
            acks == 0
                ? noResponse(done.cause())
                : Future.succeededFuture(
                    out ->
                        write(
                            out,
                            context.version(),
                            topics,
                            results,
                            throttleMs,
                            done.failed() ? leaderHints(context) : null)));
  }

  private @Nullable LeaderHints leaderHints(RequestContext context) {
    if (context.version() < LeaderHints.FIRST_VERSION) {
      return null;
    }
    Metadata metadata = broker.topics().metadata(context.principal());
    return new LeaderHints(
        new AdvertisedEndpoints(context.client(), broker.node(), metadata), context.version());
  }

  static List<TopicData> readTopics(RequestReader in, short version) {
    List<TopicData> topics = new ArrayList<>(1);
    for (int topicsLeft = in.readArrayLength(); topicsLeft > 0; topicsLeft--) {
      TopicRef ref =
          version >= FIRST_WITH_TOPIC_IDS
              ? TopicRef.byId(in.readUuid())
              : TopicRef.byName(in.readRequiredString());
      List<PartitionData> partitions = new ArrayList<>(1);
      for (int left = in.readArrayLength(); left > 0; left--) {
        partitions.add(new PartitionData(in.readInt(), in.readRecordBytes()));
        in.skipTags();
      }
      in.skipTags();
      topics.add(new TopicData(ref, partitions));
    }
    in.skipTags();
    return topics;
  }

  private static Future<AppendResult> append(
      RequestContext context,
      ProduceOptions options,
      Metadata metadata,
      TopicRef ref,
      PartitionData data,
      boolean followsUnacknowledged) {
    short acks = options.acks();
    Topic topic;
    try {
      if (acks < -1 || acks > 1) {
        throw new BrokerException(
            ErrorCode.INVALID_REQUIRED_ACKS, "acks must be 0, 1 or -1, not " + acks);
      }
      topic = ref.resolve(metadata);
      if (context.version() < FIRST_WITH_ZSTD && Batch.looksZstd(data.records())) {
        throw new BrokerException(
            ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, "zstd needs Produce v7 or later");
      }
    } catch (BrokerException error) {
      return Future.failedFuture(error);
    }
    boolean legacy = context.version() < FIRST_WITH_BATCHES;
    var batch =
        new ProduceBatch(
            topic,
            data.index(),
            data.records().retain(),
            legacy,
            acks == -1,
            options.timeoutMs(),
            options.transaction(),
            followsUnacknowledged);
    return context.client().producer().append(context.principal(), batch);
  }

  /** With acks=0, closing the connection is the only way to report an error. */
  private static Future<ResponseBody> noResponse(@Nullable Throwable failure) {
    return failure == null
        ? Future.succeededFuture(ResponseBody.NO_RESPONSE)
        : Future.failedFuture(
            new FatalRequestException("a write with acks=0 failed: " + failure.getMessage()));
  }

  private static void write(
      ResponseWriter out,
      short version,
      List<TopicData> topics,
      List<Future<AppendResult>> results,
      int throttleMs,
      @Nullable LeaderHints hints) {
    int next = 0;
    int recordErrorsLeft = MAX_RECORD_ERRORS;
    out.writeArrayLength(topics.size());
    for (TopicData topic : topics) {
      if (version >= FIRST_WITH_TOPIC_IDS) {
        out.writeUuid(topic.ref().id());
      } else {
        out.writeString(topic.ref().name());
      }
      out.writeArrayLength(topic.partitions().size());
      for (PartitionData partition : topic.partitions()) {
        out.writeInt(partition.index());
        Future<AppendResult> result = results.get(next++);
        short code = writeResult(out, version, topic.ref(), result);
        if (version >= FIRST_WITH_RECORD_ERRORS) {
          recordErrorsLeft -= writeRecordErrors(out, result.cause(), recordErrorsLeft);
          out.writeString(KafkaTypes.message(result.cause()));
        }
        if (hints != null && code == ErrorCode.NOT_LEADER_OR_FOLLOWER.number()) {
          hints.writePartitionTags(out, topic.ref(), partition.index());
        } else {
          out.writeEmptyTags();
        }
      }
      out.writeEmptyTags();
    }
    if (version >= 1) {
      out.writeInt(throttleMs);
    }
    if (hints != null) {
      hints.writeResponseTags(out);
    } else {
      out.writeEmptyTags();
    }
  }

  /** Returns the error code. The caller writes the rest. */
  private static short writeResult(
      ResponseWriter out, short version, TopicRef ref, Future<AppendResult> result) {
    short code = ref.code(result.cause());
    if (code == ErrorCode.KAFKA_STORAGE_ERROR.number() && version < FIRST_WITH_STORAGE_ERROR) {
      code = ErrorCode.NOT_LEADER_OR_FOLLOWER.number();
    } else if (code == ErrorCode.PRODUCER_FENCED.number()) {
      code = ErrorCode.INVALID_PRODUCER_EPOCH.number();
    } else if (code == ErrorCode.TRANSACTION_ABORTABLE.number() && version < FIRST_WITH_ABORTABLE) {
      code = ErrorCode.INVALID_TXN_STATE.number();
    }
    AppendResult appended = result.succeeded() ? result.result() : NOT_APPENDED;
    out.writeShort(code);
    out.writeLong(appended.baseOffset());
    if (version >= 2) {
      out.writeLong(appended.logAppendTime());
    }
    if (version >= 5) {
      out.writeLong(appended.logStartOffset());
    }
    return code;
  }

  /**
   * Lists all of a batch's invalid records or none, since clients take those left out for sound.
   * Returns how many it listed.
   */
  private static int writeRecordErrors(ResponseWriter out, @Nullable Throwable failure, int max) {
    if (!(failure instanceof InvalidRecordsException invalid) || invalid.count() > max) {
      out.writeArrayLength(0);
      return 0;
    }
    out.writeArrayLength(invalid.count());
    invalid
        .messages()
        .forEach(
            (index, message) -> {
              out.writeInt(index);
              out.writeString(message);
              out.writeEmptyTags();
            });
    return invalid.count();
  }
}
