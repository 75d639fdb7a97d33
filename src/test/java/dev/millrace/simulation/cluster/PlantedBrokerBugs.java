package dev.millrace.simulation.cluster;

import dev.millrace.bus.Envelope;
import dev.millrace.bus.Request;
import dev.millrace.group.api.WebMemberRequest.CommitWebOffsets;
import dev.millrace.group.api.WebMemberRequest.WebAssignment;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordCursor;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Bugs in what brokers ask of other nodes for their clients. */
public final class PlantedBrokerBugs {
  private PlantedBrokerBugs() {}

  /** Forwarded writes lose their idempotency key, so a partition cannot recognize a retry. */
  public static PlantedBug droppingIdempotencyKeys() {
    return inRequests(
        request -> {
          if (!(request instanceof Append append) || Batch.of(append.batch()).isTransactional()) {
            return request;
          }
          var withoutKey = new BatchBuilder();
          for (var records = new RecordCursor(Batch.of(append.batch())); records.next(); ) {
            withoutKey.add(records.message());
          }
          return new Append(
              append.partition(),
              append.leaderEpoch(),
              withoutKey.build(),
              true,
              append.timeoutMs());
        });
  }

  /** Forwarded writes are acknowledged as soon as the leader has them, as under {@code acks=1}. */
  public static PlantedBug acknowledgingBeforeReplication() {
    return inRequests(
        request ->
            request instanceof Append append && !Batch.of(append.batch()).isTransactional()
                ? new Append(
                    append.partition(),
                    append.leaderEpoch(),
                    append.batch(),
                    false,
                    append.timeoutMs())
                : request);
  }

  /** A subscription that catches up from another node reads one offset too far. */
  public static PlantedBug skippingAnOffset() {
    return inRequests(
        request ->
            request instanceof Read read
                ? new Read(
                    read.partition(),
                    read.leaderEpoch(),
                    read.offset() + 1,
                    read.maxBytes(),
                    read.atLeastOne(),
                    true)
                : request);
  }

  /** Reads from other nodes do not say which transactions were aborted. */
  public static PlantedBug hidingAbortedTransactions() {
    return inResponses(
        value ->
            value instanceof ReadResult read
                ? new ReadResult(read.payload(), read.nextOffset(), read.bounds())
                : value);
  }

  /** A coordinator on another node acknowledges commits, and stores none of their offsets. */
  public static PlantedBug droppingCommittedOffsets() {
    return inRequests(
        request ->
            request instanceof CommitWebOffsets commit
                ? new CommitWebOffsets(
                    commit.groupId(),
                    commit.memberId(),
                    commit.sequence(),
                    commit.assignmentEpoch(),
                    Map.of(),
                    commit.release(),
                    commit.metadata())
                : request);
  }

  /** A member on another node than its coordinator's is always told that it has partition 0. */
  public static PlantedBug assigningAPartitionTwice() {
    return inResponses(
        value ->
            value instanceof WebAssignment real
                ? new WebAssignment(
                    real.version(),
                    real.assignmentEpoch(),
                    Stream.concat(Stream.of(0), real.held().stream()).distinct().toList(),
                    real.revoking(),
                    real.committed())
                : value);
  }

  static PlantedBug inRequests(UnaryOperator<Request<?>> forgery) {
    return inMessages(
        message ->
            message instanceof Envelope.Call call
                ? new Envelope.Call(call.correlationId(), forgery.apply(call.request()))
                : message);
  }

  static PlantedBug inResponses(UnaryOperator<Object> forgery) {
    return inMessages(
        message ->
            message instanceof Envelope.Response response
                ? new Envelope.Response(
                    response.correlationId(),
                    response.requestType(),
                    forgery.apply(response.value()))
                : message);
  }

  private static PlantedBug inMessages(UnaryOperator<Envelope.Message> forgery) {
    return (to, envelope) ->
        new Envelope(
            envelope.from(),
            envelope.transport(),
            envelope.messages().stream().map(forgery).toList());
  }
}
