package dev.millrace.metadata;

import dev.millrace.bus.Loop;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** This node's newest metadata, shared by all its verticles. */
public final class MetadataView {
  private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
  private volatile Metadata current = new Metadata();

  /** A change shows here before the request that made it is answered. */
  public Metadata current() {
    return current;
  }

  /** Runs {@code onChange} on the loop after each change, for as long as the node runs. */
  public void watch(Loop loop, Runnable onChange) {
    watchers.add(() -> loop.execute(onChange));
  }

  void publish(Metadata metadata) {
    current = metadata;
    watchers.forEach(Runnable::run);
  }
}
