package dev.millrace.stream.snapshot;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.stream.render.DecodedRecord;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * Maps each key to its newest record. Partitions are added in ascending order, by one worker at a
 * time. Once a topic has gained partitions a key can be in several; between those the later
 * timestamp wins, and on a tie the higher partition.
 */
final class NewestOffsetMap {
  private record KeyDigest(long high, long low) {}

  private record Location(int partition, long offset, long timestamp) {}

  private final MessageDigest sha256 = sha256();
  private final Map<KeyDigest, Location> newest = new HashMap<>();
  private final SortedSet<Integer> withTombstones = new TreeSet<>();

  void add(int partition, DecodedRecord record) {
    byte[] key = record.message().key();
    if (key == null) {
      return;
    }
    KeyDigest digest = digestOf(key);
    Location known = newest.get(digest);
    long timestamp = record.message().timestamp();
    if (known != null && known.partition() != partition && known.timestamp() > timestamp) {
      return;
    }
    if (record.message().value() == null) {
      newest.remove(digest);
      withTombstones.add(partition);
    } else {
      newest.put(digest, new Location(partition, record.offset(), timestamp));
    }
    if (newest.size() > SnapshotLimits.MAX_KEYS) {
      throw new BrokerException(
          ErrorCode.MESSAGE_TOO_LARGE,
          "A snapshot can have at most "
              + SnapshotLimits.MAX_KEYS
              + " keys, and this topic has more");
    }
  }

  /**
   * Tombstones are not stored, because nothing bounds their number. So a partition that had any is
   * read a second time, for {@link #applyTombstone} to delete older records in the partitions after
   * it.
   */
  SortedSet<Integer> partitionsWithTombstones() {
    return withTombstones;
  }

  void applyTombstone(int partition, DecodedRecord record) {
    byte[] key = record.message().key();
    if (key != null && record.message().value() == null) {
      long deletedAt = record.message().timestamp();
      newest.computeIfPresent(
          digestOf(key),
          (digest, known) ->
              known.partition() > partition && known.timestamp() < deletedAt ? null : known);
    }
  }

  int size() {
    return newest.size();
  }

  /** Each partition's offsets, ascending. A partition without any is left out. */
  Map<Integer, long[]> offsets() {
    Map<Integer, LongStream.Builder> found = new HashMap<>();
    for (Location location : newest.values()) {
      found
          .computeIfAbsent(location.partition(), unused -> LongStream.builder())
          .add(location.offset());
    }
    Map<Integer, long[]> offsets = new HashMap<>();
    found.forEach((partition, all) -> offsets.put(partition, all.build().sorted().toArray()));
    return offsets;
  }

  private KeyDigest digestOf(byte[] key) {
    ByteBuffer hash = ByteBuffer.wrap(sha256.digest(key));
    return new KeyDigest(hash.getLong(), hash.getLong());
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
