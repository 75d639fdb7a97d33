package dev.millrace.metadata;

import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.progress.NodeProgress;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The content of this node's heartbeats. Thread-safe. */
public final class LocalHeartbeat {
  private final MetadataView view;
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final @Nullable UUID cleanIncarnation;
  private final NodeProgress progress;
  private volatile State state;

  private record State(NodeInfo node, Phase phase) {}

  public LocalHeartbeat(
      NodeInfo node, @Nullable UUID cleanIncarnation, NodeProgress progress, MetadataView view) {
    this.view = view;
    this.cleanIncarnation = cleanIncarnation;
    this.progress = progress;
    state = new State(node, Phase.STARTING);
    view.onChange(this::notifyListeners);
  }

  public NodeHeartbeat current() {
    State now = state;
    return new NodeHeartbeat(
        now.node(),
        now.phase(),
        cleanIncarnation,
        view.current().version(),
        progress.startedFrom(),
        progress.mark());
  }

  /** The listener runs on the thread that made the change, so it must be quick. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  /** Reports that this node's logs are open and its listeners bound, so that it can lead. */
  public void ready(NodeInfo listening) {
    state = new State(listening, Phase.READY);
    notifyListeners();
  }

  /** Begins a controlled shutdown: asks the controller to move all leadership to other nodes. */
  public void stopping() {
    state = new State(state.node(), Phase.STOPPING);
    notifyListeners();
  }

  private void notifyListeners() {
    listeners.forEach(Runnable::run);
  }
}
