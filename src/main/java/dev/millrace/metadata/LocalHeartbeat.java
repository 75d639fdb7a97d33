package dev.millrace.metadata;

import dev.millrace.metadata.NodeHeartbeat.Phase;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** What this node's heartbeats say. Any thread may use it. */
public final class LocalHeartbeat {
  private final MetadataView view;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile NodeHeartbeat latest;

  public LocalHeartbeat(NodeInfo node, @Nullable UUID cleanIncarnation, MetadataView view) {
    this.view = view;
    latest = new NodeHeartbeat(node, Phase.STARTING, cleanIncarnation, 0);
    view.onChange(this::notifyListeners);
  }

  public NodeHeartbeat current() {
    NodeHeartbeat heartbeat = latest;
    return new NodeHeartbeat(
        heartbeat.node(),
        heartbeat.phase(),
        heartbeat.cleanIncarnation(),
        view.current().version());
  }

  /** Runs on whichever thread made the change, so it must be quick. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** Its logs are open and its listeners bound, so it can lead. */
  public void ready(NodeInfo listening) {
    latest = new NodeHeartbeat(listening, Phase.READY, latest.cleanIncarnation(), 0);
    notifyListeners();
  }

  /** Asks the controller to move the lead of every partition elsewhere. */
  public void stopping() {
    latest = new NodeHeartbeat(latest.node(), Phase.STOPPING, latest.cleanIncarnation(), 0);
    notifyListeners();
  }

  private void notifyListeners() {
    listeners.forEach(Runnable::run);
  }
}
