package dev.millrace.kafka.protocol;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The last unacknowledged batch that an idempotent producer has sent to each partition on one
 * connection. When a batch meets a passing fault, those in flight behind it are out of order, and
 * get its error too.
 *
 * <p>Kafka answers them with OUT_OF_ORDER_SEQUENCE_NUMBER. On that error librdkafka raises its
 * epoch, and numbers all its unacknowledged batches anew. Any that had been stored, as before a
 * crash, would be stored again. A batch that is sent again follows nothing, so a real gap is still
 * reported.
 */
public final class ProducePipeline {
  /** Beyond this many, the partition that has waited longest is forgotten. */
  private static final int MAX_PARTITIONS = 4096;

  /** Stores a batch. */
  public interface Appender {
    Future<AppendResult> append(boolean followsUnacknowledged);
  }

  private record Sent(long producerId, short epoch, int nextSequence, Future<AppendResult> result) {
    boolean isFollowedBy(Batch batch) {
      return batch.producerId() == producerId
          && batch.producerEpoch() == epoch
          && batch.baseSequence() == nextSequence;
    }
  }

  private final Map<Long, Sent> unacknowledged = new LinkedHashMap<>();

  /**
   * Has the appender store the batch, and gives the outcome for its client.
   *
   * @param topicHash stands for the topic, which may not exist here yet, and whose name may be long
   * @param records need not be valid
   */
  public Future<AppendResult> send(
      int topicHash, int partition, ByteBuf records, Appender appender) {
    Batch batch = Batch.of(records);
    if (!records.isReadable(Batch.HEADER_BYTES) || !batch.hasProducer()) {
      return appender.append(false);
    }
    Long key = (long) topicHash << Integer.SIZE | Integer.toUnsignedLong(partition);
    Promise<AppendResult> result = Promise.promise();
    var sent =
        new Sent(batch.producerId(), batch.producerEpoch(), batch.nextSequence(), result.future());
    Sent last = unacknowledged.remove(key);
    Future<AppendResult> appended =
        last != null && last.isFollowedBy(batch)
            ? appender.append(true).recover(failure -> explain(failure, last.result()))
            : appender.append(false);
    unacknowledged.put(key, sent);
    if (unacknowledged.size() > MAX_PARTITIONS) {
      unacknowledged.remove(unacknowledged.keySet().iterator().next());
    }
    appended.onComplete(
        (stored, failure) -> {
          if (failure == null || !isSentAgainAfter(failure)) {
            unacknowledged.remove(key, sent);
          }
          result.complete(stored, failure);
        });
    return result.future();
  }

  private static Future<AppendResult> explain(Throwable failure, Future<AppendResult> previous) {
    if (BrokerException.of(failure).code() != ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER) {
      return Future.failedFuture(failure);
    }
    return previous.transform(
        outcome ->
            Future.failedFuture(
                outcome.failed() && isSentAgainAfter(outcome.cause()) ? outcome.cause() : failure));
  }

  private static boolean isSentAgainAfter(Throwable failure) {
    ErrorCode code = BrokerException.of(failure).code();
    return switch (code) {
      case KAFKA_STORAGE_ERROR, UNKNOWN_TOPIC_ID, UNKNOWN_TOPIC_OR_PARTITION -> true;
      default -> code.isRetriable();
    };
  }
}
