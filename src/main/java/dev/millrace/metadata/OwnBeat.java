package dev.millrace.metadata;

import dev.millrace.metadata.Beat.Phase;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** What this node's heartbeats say. Any thread may use it. */
public final class OwnBeat {
  private final MetadataView view;
  private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
  private volatile Beat said;

  public OwnBeat(NodeInfo node, @Nullable UUID cleanRun, MetadataView view) {
    this.view = view;
    said = new Beat(node, Phase.STARTING, cleanRun, 0);
    view.onChange(this::tellWatchers);
  }

  public Beat current() {
    Beat beat = said;
    return new Beat(beat.node(), beat.phase(), beat.cleanRun(), view.current().version());
  }

  /** Runs on whichever thread made the change, so it must be quick. */
  public void onChange(Runnable watcher) {
    watchers.add(watcher);
  }

  /** Its logs are open and its listeners bound, so it can lead. */
  public void ready(NodeInfo listening) {
    said = new Beat(listening, Phase.READY, said.cleanRun(), 0);
    tellWatchers();
  }

  /** Asks the controller to move the lead of every partition elsewhere. */
  public void stopping() {
    said = new Beat(said.node(), Phase.STOPPING, said.cleanRun(), 0);
    tellWatchers();
  }

  private void tellWatchers() {
    watchers.forEach(Runnable::run);
  }
}
