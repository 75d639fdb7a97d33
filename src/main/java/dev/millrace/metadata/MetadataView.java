package dev.millrace.metadata;

import dev.millrace.bus.Loop;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** This node's newest metadata, shared by all its verticles. Thread-safe. */
public final class MetadataView {
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final PlacedWrites placedWrites = new PlacedWrites(this::current);
  private volatile Metadata current = Metadata.EMPTY;
  private volatile OptionalInt controller = OptionalInt.empty();
  private volatile Supplier<Set<Integer>> silentNodes = Set::of;

  public Metadata current() {
    return current;
  }

  /** The writes that rely on this view for their topic's number of partitions. */
  public PlacedWrites placedWrites() {
    return placedWrites;
  }

  /** The node of the active controller, if this node knows of one. */
  public OptionalInt controller() {
    return controller;
  }

  /** For reports only: decisions go by the metadata alone. */
  public ClusterHealth health() {
    return new ClusterHealth(current, controller, silentNodes.get());
  }

  public void setLiveness(NodeLiveness liveness) {
    silentNodes = liveness::gone;
  }

  /** Runs {@code onChange} on the loop after each change, for as long as the node runs. */
  public void watch(Loop loop, Runnable onChange) {
    onChange(() -> loop.execute(onChange));
  }

  /**
   * The listener runs on the thread that made the change, so it must be quick. A new controller
   * counts as a change.
   */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  public void setController(OptionalInt node) {
    if (!node.equals(controller)) {
      controller = node;
      listeners.forEach(Runnable::run);
    }
  }

  /**
   * Applies a committed entry. Returns false, and changes nothing, if the entry was decided on
   * another version than this.
   */
  public synchronized boolean apply(List<MetadataChange> entry) {
    if (!entry.get(0).equals(new MetadataChange.VersionReached(current.version() + 1))) {
      return false;
    }
    publish(current.after(entry));
    return true;
  }

  /** Replaces the metadata with an image that the metadata log has loaded or stored. */
  public synchronized void publish(Metadata metadata) {
    current = metadata;
    listeners.forEach(Runnable::run);
  }
}
