package dev.millrace.disk;

import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The names on a fake disk: as programs see them, and as the last folder syncs left them. */
final class FakeTree {
  /** A folder, or a file if it has contents. */
  static final class Node {
    final FakeContents contents;
    final Map<String, Node> entries = new TreeMap<>();
    private final Map<String, Node> durableEntries = new TreeMap<>();

    Node(FakeContents contents) {
      this.contents = contents;
    }
  }

  /** A creation has no source, and a deletion no target. */
  private record Change(Node node, Node from, String fromName, Node to, String toName) {
    void makeDurable() {
      if (from != null) {
        from.durableEntries.remove(fromName, node);
      }
      if (to != null) {
        to.durableEntries.put(toName, node);
      }
    }
  }

  private final Node root = new Node(null);
  private final List<Change> unsynced = new ArrayList<>();

  Node find(Path path) {
    Node node = root;
    for (Path name : path.toAbsolutePath().normalize()) {
      if (node != null && !name.toString().isEmpty()) {
        node = node.entries.get(name.toString());
      }
    }
    return node;
  }

  Node require(Path path) throws NoSuchFileException {
    Node node = find(path);
    if (node == null) {
      throw new NoSuchFileException(path.toString());
    }
    return node;
  }

  /** Gives {@code node} the name {@code to} in place of {@code from}. Either may be null. */
  void rename(Node node, Path from, Path to) throws NoSuchFileException {
    Node source = from == null ? null : require(Disk.folderOf(from));
    Node target = to == null ? null : require(Disk.folderOf(to));
    Change change = new Change(node, source, nameOf(from), target, nameOf(to));
    if (source != null) {
      source.entries.remove(change.fromName);
    }
    if (target != null) {
      target.entries.put(change.toName, node);
    }
    unsynced.add(change);
  }

  void sync(Node folder) {
    unsynced.removeIf(
        change -> {
          boolean covered = change.from == folder || change.to == folder;
          if (covered) {
            change.makeDurable();
          }
          return covered;
        });
  }

  void syncAll() {
    unsynced.forEach(Change::makeDurable);
    unsynced.clear();
    forEachFile(FakeContents::sync);
  }

  /** Any unsynced change may be lost, but a folder gains new names in the order they were made. */
  void losePower(Random random) {
    Set<Node> stoppedGaining = new HashSet<>();
    for (Change change : unsynced) {
      boolean creation = change.from == null;
      if (random.nextInt(3) > 0 && !(creation && stoppedGaining.contains(change.to))) {
        change.makeDurable();
      } else if (creation) {
        stoppedGaining.add(change.to);
      }
    }
    unsynced.clear();
    visit(
        root,
        node -> {
          node.entries.clear();
          node.entries.putAll(node.durableEntries);
        });
    forEachFile(contents -> contents.losePower(random));
  }

  void forEachFile(Consumer<FakeContents> action) {
    visit(
        root,
        node -> {
          if (node.contents != null) {
            action.accept(node.contents);
          }
        });
  }

  private static void visit(Node node, Consumer<Node> action) {
    action.accept(node);
    node.entries.values().forEach(child -> visit(child, action));
  }

  private static String nameOf(Path path) {
    return path == null ? null : path.toAbsolutePath().normalize().getFileName().toString();
  }
}
