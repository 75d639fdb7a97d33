package dev.millrace.stream.store;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Snapshot;
import org.rocksdb.WriteBatch;

/** A snapshot of the store, and changes to it that are not yet committed. For one thread. */
public final class StoreSession implements AutoCloseable {
  private static final byte[] DELETED = new byte[0];

  private final RocksDB db;
  private final Lock held;
  private final Snapshot snapshot;
  private final ReadOptions reads = new ReadOptions();

  /** Sorted, because RocksDB inserts a run of neighbours several times faster. */
  private final Map<byte[], byte[]> changes = new TreeMap<>(Arrays::compareUnsigned);

  private final Map<byte[], byte[]> deletedRanges = new TreeMap<>(Arrays::compareUnsigned);
  private @Nullable RocksIterator iterator;

  StoreSession(RocksDB db, Lock held) {
    this.db = db;
    this.held = held;
    snapshot = db.getSnapshot();
    reads.setSnapshot(snapshot);
  }

  /** Sees this session's puts and deletes. */
  public byte @Nullable [] get(byte[] key) {
    byte[] changed = changes.get(key);
    if (changed != null) {
      return changed == DELETED ? null : changed;
    }
    try {
      return db.get(reads, key);
    } catch (RocksDBException failure) {
      throw new StoreException(failure);
    }
  }

  /**
   * Visits the snapshot's keys and values in a range, until the visitor returns false. It does not
   * see this session's changes, and the visitor must not scan.
   */
  public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
    if (iterator == null) {
      iterator = db.newIterator(reads);
    }
    for (iterator.seek(from); iterator.isValid(); iterator.next()) {
      byte[] key = iterator.key();
      if (Arrays.compareUnsigned(key, to) >= 0 || !visitor.test(key, iterator.value())) {
        return;
      }
    }
    try {
      iterator.status();
    } catch (RocksDBException failure) {
      throw new StoreException(failure);
    }
  }

  public void put(byte[] key, byte[] value) {
    changes.put(key, value);
  }

  public void delete(byte[] key) {
    changes.put(key, DELETED);
  }

  /** Deletes a key that only this session can have put, and so leaves no trace of it. */
  public void undoPut(byte[] key) {
    changes.remove(key);
  }

  /** Takes effect with the commit, after the puts. */
  public void deleteRange(byte[] from, byte[] to) {
    deletedRanges.put(from, to);
  }

  void addChangesTo(WriteBatch batch) throws RocksDBException {
    for (Map.Entry<byte[], byte[]> change : changes.entrySet()) {
      if (change.getValue() == DELETED) {
        batch.delete(change.getKey());
      } else {
        batch.put(change.getKey(), change.getValue());
      }
    }
    for (Map.Entry<byte[], byte[]> range : deletedRanges.entrySet()) {
      batch.deleteRange(range.getKey(), range.getValue());
    }
  }

  @Override
  public void close() {
    if (iterator != null) {
      iterator.close();
    }
    reads.close();
    db.releaseSnapshot(snapshot);
    held.unlock();
  }
}
