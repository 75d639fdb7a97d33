package dev.millrace.simulation.workload;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedFrontEnd;

/** A client that keeps a connection to one node, and connects to any other when that closes. */
abstract class ConnectedClient {
  final SimulatedCluster cluster;
  final PublishedRecords published;
  final String name;

  /** Null while there is no connection. */
  private SimulatedFrontEnd connection;

  ConnectedClient(SimulatedCluster cluster, PublishedRecords published, String name) {
    this.cluster = cluster;
    this.published = published;
    this.name = name;
  }

  /** Starts afresh, on the front end's loop. */
  abstract void onConnected(SimulatedFrontEnd frontEnd);

  /** Does the next thing, on the front end's loop. */
  abstract void act(SimulatedFrontEnd frontEnd);

  final void step() {
    SimulatedFrontEnd frontEnd = connection;
    if (!isConnected()) {
      connectIfClosed();
    } else if (frontEnd.loop().isRunning()) {
      frontEnd.execute(
          () -> {
            if (frontEnd.equals(connection)) {
              act(frontEnd);
            }
          });
    }
  }

  final void connectIfClosed() {
    if (!isConnected()) {
      cluster
          .anyFrontEnd()
          .filter(
              frontEnd ->
                  frontEnd
                          .broker()
                          .topics()
                          .metadata(Principal.ANONYMOUS)
                          .find(published.topic.id())
                      != null)
          .ifPresent(this::connect);
    }
  }

  final boolean isConnected() {
    return connection != null && !connection.isClosed();
  }

  /** Only when nothing is under way on the connection. */
  final void disconnect(String reason) {
    log("disconnects: " + reason);
    connection = null;
  }

  /** Tries again on a new connection. No fault causes an error that is not worth a retry. */
  final void disconnectAfter(BrokerException error) {
    Invariant.NOTHING_UNEXPECTED.require(
        error.code().isRetriable()
            || (error.code() == ErrorCode.KAFKA_STORAGE_ERROR && cluster.hadFailedSync(0)),
        () -> name + " gets " + error.code() + ": " + error.getMessage());
    disconnect(error.code().name());
  }

  final void log(String event) {
    cluster.trace.log(name + " " + event);
  }

  private void connect(SimulatedFrontEnd frontEnd) {
    log("connects to " + frontEnd);
    connection = frontEnd;
    frontEnd.execute(() -> onConnected(frontEnd));
  }
}
