package dev.millrace.disk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.disk.FakeTree.Node;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A disk in memory that loses power, fills up and fails to sync. One seed gives one history.
 *
 * <p>To crash a program that has threads: {@link #halt}, stop the program, then {@link #crash} or
 * {@link #kill}.
 */
public final class FakeDisk implements Disk {
  /** The operations that {@link #watch} reports. */
  public enum Operation {
    OPEN,
    LIST,
    READ,
    WRITE,
    TRUNCATE,
    SYNC,
    SYNC_DIRECTORY,
    CREATE_DIRECTORY,
    MOVE,
    DELETE
  }

  private static final String NO_SPACE = "No space left on device";
  private static final String IO_ERROR = "Input/output error";
  private static final long UNLIMITED = 1L << 40;

  private final Random random;
  private final FakeTree tree = new FakeTree();
  private final Set<Handle> handles = new HashSet<>();
  private final IdentityHashMap<FakeContents, Long> unreadable = new IdentityHashMap<>();
  private BiConsumer<Operation, Path> watcher = (operation, path) -> {};
  private long capacityBytes = UNLIMITED;
  private long operationsLeft = Long.MAX_VALUE;
  private boolean failSyncs;
  private boolean namesNeedRoom;
  private Function<Path, Executor> syncExecutors = path -> Runnable::run;

  public FakeDisk(long seed) {
    random = new Random(seed);
  }

  /** Loses power and comes back: what was not synced is lost, torn or kept. */
  public synchronized void crash() {
    tree.losePower(random);
    kill();
  }

  /** Makes the next power cut spare none of the bytes that have been written and not synced. */
  public synchronized void loseAllThatIsNotSynced() {
    tree.forEachFile(FakeContents::dropDirty);
  }

  /** Ends the process: open files are gone, and the operating system keeps what was written. */
  public synchronized void kill() {
    handles.clear();
    operationsLeft = Long.MAX_VALUE;
  }

  /** Makes everything durable, as the operating system does by itself in time. */
  public synchronized void writeBack() {
    tree.syncAll();
  }

  /** Changes bytes of a file in place and for good, as a failing disk does. */
  public synchronized void corrupt(Path file, int position, byte[] bytes) throws IOException {
    FakeContents contents = tree.require(file).contents;
    contents.write(position, bytes, bytes.length);
    contents.sync();
  }

  /** Fails every read in the block that has this byte, for as long as the file exists. */
  public synchronized void makeUnreadable(Path file, long position) throws IOException {
    unreadable.put(tree.require(file).contents, position - position % DiskFile.BLOCK_BYTES);
  }

  /** Fails every operation from now until {@link #crash} or {@link #kill}. */
  public void halt() {
    haltAfter(0);
  }

  public synchronized void haltAfter(int operations) {
    operationsLeft = operations;
  }

  public synchronized boolean isHalted() {
    return operationsLeft == 0;
  }

  /** A write past this total stores what fits, and fails. */
  public synchronized void setCapacity(long bytes) {
    capacityBytes = bytes;
  }

  /** Leaves no room at all, until something is deleted. */
  public synchronized void fill() {
    capacityBytes = usedBytes();
  }

  public void makeRoom() {
    setCapacity(UNLIMITED);
  }

  /** Whether a full disk also refuses new files and renames, as some file systems do. */
  public synchronized void namesNeedRoom(boolean needRoom) {
    namesNeedRoom = needRoom;
  }

  /**
   * Fails to write back what the file has not synced. Only the handles that are open now are told,
   * at their next sync.
   *
   * @param evict whether the pages also leave the cache
   */
  public synchronized void failWriteBack(Path file, boolean evict) throws IOException {
    FakeContents contents = tree.require(file).contents;
    if (contents.dropDirty()) {
      handles.forEach(handle -> handle.hasUnseenError |= handle.contents == contents);
    }
    if (evict) {
      contents.evictDropped();
    }
  }

  /** Lets a file's sync return at once, and take effect when its executor gets to it. */
  public synchronized void deferSyncs(Function<Path, Executor> executors) {
    syncExecutors = executors;
  }

  /** Whether these bytes have been synced, somewhere in this file or in a file of this folder. */
  public synchronized boolean hasSynced(Path path, byte[] bytes) {
    Node node = tree.find(path);
    if (node == null) {
      return false;
    }
    String wanted = new String(bytes, ISO_8859_1);
    return (node.contents != null ? Stream.of(node) : node.entries.values().stream())
        .anyMatch(file -> file.contents != null && file.contents.syncedText().contains(wanted));
  }

  /** A healthy disk with the files that programs see in this folder. */
  public synchronized FakeDisk copyOf(Path folder) throws IOException {
    var copy = new FakeDisk(0);
    copy.copyFrom(this, folder);
    return copy;
  }

  /** Adds the other disk's folder to this disk, unsynced. */
  public synchronized void copyFrom(FakeDisk other, Path folder) throws IOException {
    copyFrom(other.tree.find(folder), folder);
  }

  private void copyFrom(Node node, Path path) throws IOException {
    if (node != null && node.contents != null) {
      try (DiskFile file = open(path)) {
        file.write(0, ByteBuffer.wrap(node.contents.read(0, node.contents.size())));
      }
    } else if (node != null) {
      createDirectories(path);
      for (Map.Entry<String, Node> entry : node.entries.entrySet()) {
        copyFrom(entry.getValue(), path.resolve(entry.getKey()));
      }
    }
  }

  /** A sync that fails also drops the pages that it should have written. */
  public synchronized void failSyncs(boolean fail) {
    failSyncs = fail;
  }

  /** Reports each operation before it happens, on the thread that asks for it. */
  public synchronized void watch(BiConsumer<Operation, Path> newWatcher) {
    watcher = newWatcher;
  }

  public synchronized int openFiles() {
    return handles.size();
  }

  /** A deleted file takes room for as long as it is open. */
  public synchronized long usedBytes() {
    Set<FakeContents> files = new HashSet<>();
    tree.forEachFile(files::add);
    handles.forEach(handle -> files.add(handle.contents));
    return files.stream().mapToLong(FakeContents::size).sum();
  }

  @Override
  public synchronized DiskFile open(Path file) throws IOException {
    begin(Operation.OPEN, file);
    if (tree.find(file) == null) {
      checkRoomForName(file);
      tree.rename(new Node(new FakeContents()), null, file);
    }
    return newHandle(file);
  }

  @Override
  public synchronized DiskFile openExisting(Path file) throws IOException {
    begin(Operation.OPEN, file);
    return newHandle(file);
  }

  @Override
  public synchronized boolean exists(Path path) {
    return tree.find(path) != null;
  }

  @Override
  public synchronized List<Path> list(Path folder) throws IOException {
    begin(Operation.LIST, folder);
    return tree.require(folder).entries.keySet().stream().map(folder::resolve).toList();
  }

  @Override
  public synchronized void createDirectories(Path folder) throws IOException {
    if (!exists(folder)) {
      createDirectories(Disk.folderOf(folder));
      begin(Operation.CREATE_DIRECTORY, folder);
      checkRoomForName(folder);
      tree.rename(new Node(null), null, folder);
    }
  }

  @Override
  public synchronized void syncDirectory(Path folder) throws IOException {
    begin(Operation.SYNC_DIRECTORY, folder);
    if (failSyncs) {
      throw new IOException(IO_ERROR);
    }
    tree.sync(tree.require(folder));
  }

  @Override
  public synchronized void move(Path from, Path to) throws IOException {
    begin(Operation.MOVE, from);
    checkRoomForName(to);
    tree.rename(tree.require(from), from, to);
  }

  @Override
  public synchronized void delete(Path path) throws IOException {
    begin(Operation.DELETE, path);
    Node node = tree.find(path);
    if (node != null) {
      if (!node.entries.isEmpty()) {
        throw new DirectoryNotEmptyException(path.toString());
      }
      tree.rename(node, path, null);
    }
  }

  @Override
  public synchronized long usableBytes(Path path) {
    return Math.max(0, capacityBytes - usedBytes());
  }

  @Override
  public synchronized long totalBytes(Path path) {
    return capacityBytes;
  }

  private Handle newHandle(Path file) throws IOException {
    FakeContents contents = tree.require(file).contents;
    if (contents == null) {
      throw new FileSystemException(file.toString(), null, "Is a directory");
    }
    Handle handle = new Handle(file, contents);
    handles.add(handle);
    return handle;
  }

  private void begin(Operation operation, Path path) throws IOException {
    if (operationsLeft == 0) {
      throw new IOException("The disk has halted");
    }
    operationsLeft--;
    watcher.accept(operation, path);
  }

  private long room() {
    return capacityBytes == UNLIMITED ? UNLIMITED : Math.max(0, capacityBytes - usedBytes());
  }

  private void checkRoomForName(Path path) throws IOException {
    if (namesNeedRoom && room() == 0) {
      throw new FileSystemException(path.toString(), null, NO_SPACE);
    }
  }

  private final class Handle implements DiskFile {
    private final Path path;
    private final FakeContents contents;
    private boolean hasUnseenError;

    Handle(Path path, FakeContents contents) {
      this.path = path;
      this.contents = contents;
    }

    @Override
    public long size() throws IOException {
      synchronized (FakeDisk.this) {
        checkOpen();
        return contents.size();
      }
    }

    @Override
    public void write(long position, ByteBuffer... buffers) throws IOException {
      synchronized (FakeDisk.this) {
        checkOpen();
        begin(Operation.WRITE, path);
        int at = Math.toIntExact(position);
        for (ByteBuffer buffer : buffers) {
          byte[] bytes = new byte[buffer.remaining()];
          buffer.get(bytes);
          int fits = (int) Math.max(0, Math.min(bytes.length, contents.size() + room() - at));
          contents.write(at, bytes, fits);
          if (fits < bytes.length) {
            throw new IOException(NO_SPACE);
          }
          at += fits;
        }
      }
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      synchronized (FakeDisk.this) {
        checkOpen();
        begin(Operation.READ, path);
        if (position + target.remaining() > contents.size()) {
          throw new EOFException(path + " ends at byte " + contents.size());
        }
        long bad = unreadable.getOrDefault(contents, -1L);
        if (bad >= 0 && bad + BLOCK_BYTES > position && bad < position + target.remaining()) {
          throw new IOException(IO_ERROR);
        }
        target.put(contents.read((int) position, target.remaining()));
      }
    }

    @Override
    public void truncate(long size) throws IOException {
      synchronized (FakeDisk.this) {
        checkOpen();
        begin(Operation.TRUNCATE, path);
        contents.truncate(size);
      }
    }

    @Override
    public void sync() throws IOException {
      synchronized (FakeDisk.this) {
        checkOpen();
        begin(Operation.SYNC, path);
        if (failSyncs) {
          contents.dropDirty();
        }
        if (failSyncs || hasUnseenError) {
          hasUnseenError = false;
          throw new IOException(IO_ERROR);
        }
        syncExecutors.apply(path).execute(contents::sync);
      }
    }

    @Override
    public FileChannel channel() {
      return null;
    }

    @Override
    public void close() {
      synchronized (FakeDisk.this) {
        handles.remove(this);
      }
    }

    private void checkOpen() throws ClosedChannelException {
      if (!handles.contains(this)) {
        throw new ClosedChannelException();
      }
    }
  }
}
