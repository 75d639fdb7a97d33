package dev.millrace.broker.produce;

import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.schema.SchemaValidator;
import dev.millrace.broker.transaction.TransactionCoordinatorClient;
import dev.millrace.bus.Loop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.IdempotencyKeyWrite;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchValidator;
import dev.millrace.record.LegacyRecords;
import dev.millrace.record.RecordCursor;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Validates one client's batches and sends them to their partitions, in the order given.
 * Uncompressed batches are validated on the loop. Those that need decompressing, or schemas, go to
 * a worker, and later batches wait behind them.
 */
public final class BatchAppender {
  /**
   * A worker's job ends once it has produced this much, which bounds memory and lets other jobs
   * run.
   */
  private static final int MAX_JOB_BYTES = 4 << 20;

  private static final long MAX_JOB_MS = 5;
  private static final int MAX_JOB_BATCHES = 256;

  private record QueuedBatch(
      Principal principal, ProduceBatch produce, Promise<AppendResult> response) {}

  private final Loop loop;
  private final RpcEndpoint rpc;
  private final PartitionOwners owners;
  private final Authorizer authorizer;
  private final SchemaValidator schemaValidator;
  private final Queue<QueuedBatch> queue = new ArrayDeque<>(1);
  private final TransactionCoordinatorClient transactions;
  private @Nullable TransactionVerifier verifier;

  public BatchAppender(
      Loop loop,
      RpcEndpoint rpc,
      PartitionOwners owners,
      TransactionCoordinatorClient transactions,
      Authorizer authorizer,
      SchemaValidator schemaValidator) {
    this.schemaValidator = schemaValidator;
    this.authorizer = authorizer;
    this.loop = loop;
    this.rpc = rpc;
    this.owners = owners;
    this.transactions = transactions;
  }

  /** Takes ownership of the records, and releases them whatever happens. */
  public Future<AppendResult> append(Principal principal, ProduceBatch produce) {
    Resource topic = Resource.topic(produce.topic().name());
    if (!authorizer.isAllowed(principal, Operation.WRITE, topic)) {
      produce.records().release();
      return Future.failedFuture(authorizer.authorizationError(principal, Operation.WRITE, topic));
    }
    if (queue.isEmpty()
        && !produce.legacy()
        && !produce.topic().settings().validatesSchemas()
        && BatchValidator.isQuick(produce.records(), produce.topic().settings().batchRules())) {
      return send(principal, produce, validate(principal, produce));
    }
    var queued = new QueuedBatch(principal, produce, Promise.promise());
    queue.add(queued);
    if (queue.size() == 1) {
      loop.endOfTurn(this::validateQueued);
    }
    return queued.response().future();
  }

  private void validateQueued() {
    List<QueuedBatch> job = queue.stream().limit(MAX_JOB_BATCHES).toList();
    loop.computeWorkers()
        .run(() -> validateSome(job))
        .otherwise(bug -> List.of(Future.failedFuture(bug)))
        .compose(outcomes -> validateSchemas(job, outcomes))
        .onSuccess(
            outcomes -> {
              List<QueuedBatch> done = new ArrayList<>();
              outcomes.forEach(unused -> done.add(queue.remove()));
              if (!queue.isEmpty()) {
                loop.endOfTurn(this::validateQueued);
              }
              for (int i = 0; i < done.size(); i++) {
                forward(done.get(i), outcomes.get(i));
              }
            });
  }

  /** Never fails: a batch that does not pass gets a failure as its outcome. */
  private Future<List<Future<ByteBuf>>> validateSchemas(
      List<QueuedBatch> job, List<Future<ByteBuf>> outcomes) {
    List<Future<ByteBuf>> checked = new ArrayList<>();
    for (Future<ByteBuf> outcome : outcomes) {
      Topic topic = job.get(checked.size()).produce().topic();
      checked.add(
          topic.settings().validatesSchemas()
              ? outcome.compose(
                  batch ->
                      schemaValidator
                          .validate(topic, RecordCursor.messagesOf(Batch.of(batch)))
                          .map(batch))
              : outcome);
    }
    return Future.join(checked).transform(unused -> Future.succeededFuture(checked));
  }

  /**
   * Responds later in the loop turn: a response may prompt a new batch, which must not overtake the
   * queued ones.
   */
  private void forward(QueuedBatch queued, Future<ByteBuf> validated) {
    Future<AppendResult> sent = send(queued.principal(), queued.produce(), validated);
    loop.endOfTurn(() -> sent.onComplete(queued.response()));
  }

  private List<Future<ByteBuf>> validateSome(List<QueuedBatch> job) {
    List<Future<ByteBuf>> outcomes = new ArrayList<>();
    long deadlineMs = loop.monotonicMs() + MAX_JOB_MS;
    long bytes = 0;
    for (QueuedBatch queued : job) {
      Future<ByteBuf> outcome = validate(queued.principal(), queued.produce());
      outcomes.add(outcome);
      bytes += outcome.succeeded() ? outcome.result().readableBytes() : 0;
      if (bytes >= MAX_JOB_BYTES || loop.monotonicMs() >= deadlineMs) {
        break;
      }
    }
    return outcomes;
  }

  private Future<ByteBuf> validate(Principal principal, ProduceBatch produce) {
    try {
      Topic topic = produce.topic();
      TopicManager.requireWritable(authorizer, principal, topic);
      topic.partition(produce.partition());
      ByteBuf given = produce.records();
      ByteBuf batch =
          BatchValidator.validate(
              produce.legacy() ? LegacyRecords.toBatch(given) : given,
              topic.settings().batchRules(),
              loop.nowMs());
      validateProducer(Batch.of(batch), produce);
      return Future.succeededFuture(batch);
    } catch (BrokerException error) {
      return Future.failedFuture(error);
    }
  }

  private static void validateProducer(Batch batch, ProduceBatch produce) {
    if (batch.isTransactional() && produce.transaction() == null) {
      throw new BrokerException(
          ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
          "A transactional batch needs a transactional id in its request");
    }
    if (IdempotencyKeyWrite.isKeyProducerId(batch.producerId())) {
      throw new BrokerException(
          ErrorCode.UNKNOWN_PRODUCER_ID, "Producer id " + batch.producerId() + " is reserved");
    }
  }

  @SuppressWarnings("ReferenceEquality") // Validation returns either the same buffer or a copy.
  private Future<AppendResult> send(
      Principal principal, ProduceBatch produce, Future<ByteBuf> validated) {
    if (validated.result() != produce.records()) {
      produce.records().release();
    }
    if (validated.failed()) {
      return Future.failedFuture(validated.cause());
    }
    ByteBuf batch = validated.result();
    if (Batch.of(batch).isTransactional() || (verifier != null && !verifier.isIdle())) {
      if (verifier == null) {
        verifier = new TransactionVerifier(loop, rpc, owners, transactions);
      }
      return verifier.send(principal, produce, batch);
    }
    Append request = produce.toAppend(batch, null);
    return rpc.call(owners.of(request.partition()), request);
  }
}
