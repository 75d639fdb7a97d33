package dev.millrace.cli.produce;

import dev.millrace.record.CompressionCodec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.ClientResponse;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.InitProducerIdRequest;
import org.apache.kafka.common.requests.InitProducerIdResponse;
import org.apache.kafka.common.requests.ProduceRequest;
import org.apache.kafka.common.requests.ProduceResponse;
import org.jspecify.annotations.Nullable;

/**
 * Takes a queue's batches to their leaders, as an idempotent producer with {@code acks=all}.
 * Kafka's own producer cannot be given whole batches, and its work for each record takes several
 * times as long as all else in the command.
 */
final class BatchSender implements Runnable {
  private static final int REQUEST_BYTES = 1 << 20;
  private static final short ALL_ACKS = -1;

  private final ProducerConnection connection;
  private final BatchQueue queue;
  private final String topic;
  private final CompressionCodec codec;
  private final InitProducerIdResponseData producer;

  /** That of the first metadata, so that a topic which is made anew does not get the rest. */
  private final Uuid topicId;

  private volatile boolean isAborted;

  /** Waits until the topic's metadata and a producer id have come. */
  BatchSender(
      ProducerConnection connection, BatchQueue queue, String topic, CompressionCodec codec) {
    this.connection = connection;
    this.queue = queue;
    this.topic = topic;
    this.codec = codec;
    long deadlineMs = nowMs() + BatchQueue.TIMEOUT_MS;
    while (connection.cluster().partitionCountForTopic(topic) == null) {
      connection.refreshMetadata();
      poll(deadlineMs, "the topic's metadata");
    }
    topicId = connection.cluster().topicId(topic);
    InitProducerIdResponseData given = requestProducerId(deadlineMs);
    while (given == null) {
      poll(deadlineMs, "a producer id");
      given = requestProducerId(deadlineMs);
    }
    producer = given;
  }

  /** Runs until the queue is stopped and empty. */
  @Override
  public void run() {
    Throwable failure = new TimeoutException("the command was stopped");
    try {
      while (!isAborted && !(queue.isStopped() && queue.isEmpty())) {
        while (sendReady()) {
          // A partition has one batch in a request, and may have several ready.
        }
        if (!(queue.isStopped() && queue.isEmpty())) {
          connection.poll();
        }
      }
    } catch (RuntimeException | Error e) {
      failure = e;
    } finally {
      queue.failAll(failure);
    }
  }

  /** Makes {@link #run} give up what is unanswered. Any thread may call this. */
  void abort() {
    isAborted = true;
    connection.wakeup();
  }

  /** Null if it is worth asking again. */
  private @Nullable InitProducerIdResponseData requestProducerId(long deadlineMs) {
    Node node = connection.anyReadyNode();
    if (node == null) {
      return null;
    }
    var request =
        new InitProducerIdRequestData()
            .setTransactionalId(null)
            .setTransactionTimeoutMs(Integer.MAX_VALUE);
    List<ClientResponse> responses = new ArrayList<>();
    connection.send(node, new InitProducerIdRequest.Builder(request), responses::add);
    while (responses.isEmpty()) {
      poll(deadlineMs, "a producer id");
    }
    if (!(responses.get(0).responseBody() instanceof InitProducerIdResponse response)) {
      return null;
    }
    if (response.error().exception() instanceof RetriableException) {
      return null;
    }
    response.error().maybeThrow();
    return response.data();
  }

  private void poll(long deadlineMs, String awaited) {
    if (nowMs() > deadlineMs) {
      throw new TimeoutException("waited for " + awaited);
    }
    connection.poll();
  }

  private boolean sendReady() {
    List<Integer> ready = queue.ready(nowMs());
    // So that no partition is always left out of a full request.
    Collections.shuffle(ready);
    Map<Node, List<Integer>> byLeader = new HashMap<>();
    for (int partition : ready) {
      Node leader = connection.cluster().leaderFor(new TopicPartition(topic, partition));
      if (leader == null || connection.isDown(leader)) {
        connection.refreshMetadata();
      }
      if (leader != null && connection.isReady(leader)) {
        byLeader.computeIfAbsent(leader, unused -> new ArrayList<>()).add(partition);
      }
    }
    byLeader.forEach(this::send);
    return !byLeader.isEmpty();
  }

  private void send(Node leader, List<Integer> partitions) {
    var data = new TopicProduceData().setName(topic).setTopicId(topicId);
    Map<Integer, PendingBatch> batches = new HashMap<>();
    long bytes = 0;
    for (int at = 0; at < partitions.size() && bytes < REQUEST_BYTES; at++) {
      PendingBatch batch = queue.take(partitions.get(at));
      batches.put(batch.partition, batch);
      var records =
          MemoryRecords.readableRecords(
              batch.encode(producer.producerId(), producer.producerEpoch(), codec));
      bytes += records.sizeInBytes();
      data.partitionData()
          .add(new PartitionProduceData().setIndex(batch.partition).setRecords(records));
    }
    var request =
        new ProduceRequestData().setAcks(ALL_ACKS).setTimeoutMs(connection.requestTimeoutMs());
    request.topicData().add(data);
    connection.send(
        leader, ProduceRequest.builder(request), response -> onResponse(response, batches));
  }

  private void onResponse(ClientResponse response, Map<Integer, PendingBatch> batches) {
    Map<Integer, PartitionProduceResponse> results = new HashMap<>();
    if (response.responseBody() instanceof ProduceResponse body) {
      body.data().responses().stream()
          .flatMap(each -> each.partitionResponses().stream())
          .forEach(result -> results.put(result.index(), result));
    }
    for (PendingBatch batch : batches.values()) {
      PartitionProduceResponse result = results.get(batch.partition);
      if (result == null) {
        onError(batch, Errors.NETWORK_EXCEPTION, null);
      } else if (result.errorCode() == Errors.NONE.code()) {
        queue.onStored(batch, result.baseOffset());
      } else {
        onError(batch, Errors.forCode(result.errorCode()), result.errorMessage());
      }
    }
  }

  private void onError(PendingBatch batch, Errors error, @Nullable String message) {
    connection.refreshMetadata();
    queue.onError(batch, error, message, nowMs());
  }

  private static long nowMs() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }
}
