package dev.millrace.stream.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.rocksdb.FlushOptions;
import org.rocksdb.Range;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SizeApproximationFlag;
import org.rocksdb.Slice;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * A sorted map of bytes on disk, with checksums. It has no write-ahead log, so a crash loses the
 * writes since the last flush, but only whole ones, and only the last. Thread-safe. Every method
 * blocks, and throws {@link StoreException}.
 */
public final class SortedStore implements AutoCloseable {
  private interface Call<T> {
    T run() throws RocksDBException;
  }

  private final RocksOptions options;
  private final RocksDB db;
  private final WriteOptions withoutLog = new WriteOptions().setDisableWAL(true);

  /** Shared by all that use the native objects, which would crash the process once closed. */
  private final ReadWriteLock lock = new ReentrantReadWriteLock();

  private boolean isClosed;

  private SortedStore(RocksOptions options, RocksDB db) {
    this.options = options;
    this.db = db;
  }

  public static SortedStore open(Path folder, long cacheBytes) {
    try {
      Files.createDirectories(folder);
    } catch (IOException failure) {
      throw new StoreException(failure.toString(), failure);
    }
    RocksOptions.loadLibrary(folder);
    var options = new RocksOptions(cacheBytes);
    try {
      return new SortedStore(options, RocksDB.open(options.options(), folder.toString()));
    } catch (RocksDBException failure) {
      options.close();
      throw new StoreException(failure);
    }
  }

  /** The store as it is now. Close the session on the same thread. */
  public StoreSession begin() {
    return new StoreSession(db, acquire());
  }

  /** Applies the session's changes, all or none. The session may be closed. */
  public void commit(StoreSession session) {
    call(
        () -> {
          try (var batch = new WriteBatch()) {
            session.addChangesTo(batch);
            db.write(withoutLog, batch);
          }
          return db;
        });
  }

  /** Makes all that is committed durable. */
  public void flush() {
    call(
        () -> {
          try (var waiting = new FlushOptions().setWaitForFlush(true)) {
            db.flush(waiting);
          }
          return db;
        });
  }

  /** Gives back the disk space of a range that was deleted. */
  public void reclaim(byte[] from, byte[] to) {
    call(
        () -> {
          db.compactRange(from, to);
          return db;
        });
  }

  /** The bytes in all files. */
  public long sizeBytes() {
    return call(() -> db.getLongProperty("rocksdb.total-sst-files-size"));
  }

  /** About how many bytes of the files the range takes. */
  public long sizeBytes(byte[] from, byte[] to) {
    return call(
        () -> {
          try (var first = new Slice(from);
              var last = new Slice(to)) {
            var ranges = List.of(new Range(first, last));
            return db.getApproximateSizes(ranges, SizeApproximationFlag.INCLUDE_FILES)[0];
          }
        });
  }

  /** Waits for the open sessions, and flushes if it can. */
  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      if (!isClosed) {
        isClosed = true;
        db.close();
        withoutLog.close();
        options.close();
      }
    } finally {
      lock.writeLock().unlock();
    }
  }

  private <T> T call(Call<T> call) {
    Lock held = acquire();
    try {
      return call.run();
    } catch (RocksDBException failure) {
      throw new StoreException(failure);
    } finally {
      held.unlock();
    }
  }

  @SuppressWarnings("LockNotBeforeTry") // The caller unlocks.
  private Lock acquire() {
    Lock shared = lock.readLock();
    shared.lock();
    if (isClosed) {
      shared.unlock();
      throw new StoreException("The store is closed", null);
    }
    return shared;
  }
}
