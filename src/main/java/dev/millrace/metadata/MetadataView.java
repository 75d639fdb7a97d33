package dev.millrace.metadata;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.store.MetadataChangeCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;

/** This node's newest metadata, shared by all its verticles. Any thread may use it. */
public final class MetadataView {
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private volatile Metadata current = new Metadata();
  private volatile OptionalInt controller = OptionalInt.empty();

  public Metadata current() {
    return current;
  }

  /** The node of the active controller, if this node knows of one. */
  public OptionalInt controller() {
    return controller;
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

  /** Returns false, and changes nothing, if the entry was decided on another version than this. */
  public synchronized boolean apply(byte[] entry) {
    List<MetadataChange> changes = changesOf(entry);
    if (!changes.get(0).equals(new MetadataChange.VersionReached(current.version() + 1))) {
      return false;
    }
    publish(current.after(changes));
    return true;
  }

  public byte[] snapshot() {
    return entryOf(current.snapshot());
  }

  public synchronized void restore(byte[] snapshot) {
    publish(new Metadata().after(changesOf(snapshot)));
  }

  public void publish(Metadata metadata) {
    current = metadata;
    listeners.forEach(Runnable::run);
  }

  public static byte[] entryOf(List<MetadataChange> changes) {
    try {
      return MetadataChangeCodec.encode(changes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static List<MetadataChange> changesOf(byte[] entry) {
    try {
      return MetadataChangeCodec.decode(entry);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
