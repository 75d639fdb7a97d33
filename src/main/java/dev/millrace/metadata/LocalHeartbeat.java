package dev.millrace.metadata;

import dev.millrace.metadata.NodeHeartbeat.Phase;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The content of this node's heartbeats. Thread-safe. */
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

  /** The listener runs on the thread that made the change, so it must be quick. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** Reports that this node's logs are open and its listeners bound, so that it can lead. */
  public void ready(NodeInfo listening) {
    latest = new NodeHeartbeat(listening, Phase.READY, latest.cleanIncarnation(), 0);
    notifyListeners();
  }

  /** Begins a controlled shutdown: asks the controller to move all leadership to other nodes. */
  public void stopping() {
    latest = new NodeHeartbeat(latest.node(), Phase.STOPPING, latest.cleanIncarnation(), 0);
    notifyListeners();
  }

  private void notifyListeners() {
    listeners.forEach(Runnable::run);
  }
}
