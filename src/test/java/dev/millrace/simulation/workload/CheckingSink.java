package dev.millrace.simulation.workload;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * A subscription's sink that checks what it gets. No record is ever deleted, so a gap is a fault.
 */
final class CheckingSink implements SubscriptionSink {
  /**
   * A leader whose disk has failed, and that cannot be replaced in this time, ends subscriptions.
   */
  private static final long STORAGE_FAILOVER_MS = 5000;

  interface Receiver {
    /** The records may be none. {@code next} is where to resume after them. */
    void receive(int partition, SortedMap<Long, PublishedRecord> records, long next);
  }

  private final ConnectedClient client;
  private final Receiver receiver;
  private final Consumer<String> onExcusedEnd;

  CheckingSink(ConnectedClient client, Receiver receiver, Consumer<String> onExcusedEnd) {
    this.client = client;
    this.receiver = receiver;
    this.onExcusedEnd = onExcusedEnd;
  }

  @Override
  public int room() {
    return 4;
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    client.cluster.trace.failOnThrow(
        () ->
            receiver.receive(
                partition, client.published.onDelivered(partition, rendered, first, count), next));
  }

  @Override
  public void onProgress(int partition, long next) {
    client.cluster.trace.failOnThrow(() -> receiver.receive(partition, new TreeMap<>(), next));
  }

  @Override
  public void onGap(int partition, long from, long to) {
    fail("is told of a gap from " + from + " to " + to + " in partition " + partition);
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    fail("has no filter, and is told that it could not be evaluated");
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    fail("is no view, and is sent a token");
  }

  @Override
  public void onReset(StartOffsets start) {
    fail("is no view, and is reset");
  }

  @Override
  public void onEnded(Throwable cause) {
    ErrorCode code = BrokerException.of(cause).code();
    if (code == ErrorCode.KAFKA_STORAGE_ERROR
        && client.cluster.hadFailedSync(STORAGE_FAILOVER_MS)) {
      onExcusedEnd.accept(cause.getMessage());
    } else {
      fail("loses its subscription: " + code + " " + cause.getMessage());
    }
  }

  private void fail(String problem) {
    client.cluster.trace.failOnThrow(
        () ->
            Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER.require(
                false, () -> client.name + " " + problem));
  }
}
