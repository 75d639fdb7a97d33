package dev.millrace.simulation.workload;

import dev.millrace.model.BrokerException;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A subscription's sink that checks what it gets. No record is ever deleted, so a gap is a fault.
 */
final class CheckingSink implements SubscriptionSink {
  interface Receiver {
    /** The records may be none. {@code next} is where to resume after them. */
    void receive(int partition, SortedMap<Long, PublishedRecord> records, long next);
  }

  private final ConnectedClient client;
  private final Receiver receiver;

  CheckingSink(ConnectedClient client, Receiver receiver) {
    this.client = client;
    this.receiver = receiver;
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
  public void onEnded(Throwable cause) {
    fail("loses its subscription: " + BrokerException.of(cause).code() + " " + cause.getMessage());
  }

  private void fail(String problem) {
    client.cluster.trace.failOnThrow(
        () ->
            Invariant.A_SUBSCRIBER_GETS_EACH_COMMITTED_RECORD_ONCE_IN_ORDER.require(
                false, () -> client.name + " " + problem));
  }
}
