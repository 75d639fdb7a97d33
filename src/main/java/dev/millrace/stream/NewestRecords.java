package dev.millrace.stream;

import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * Where each key's newest record is. It is shown the partitions in ascending order, by one worker
 * at a time. A key is in several once partitions have been added; between those the later timestamp
 * wins, and on a tie the higher partition.
 */
final class NewestRecords {
  private record Digest(long high, long low) {}

  private record Mark(int partition, long offset, long timestamp) {}

  private final MessageDigest sha256 = sha256();
  private final Map<Digest, Mark> newest = new HashMap<>();
  private final SortedSet<Integer> withTombstones = new TreeSet<>();

  void note(int partition, Entry entry) {
    byte[] key = entry.message().key();
    if (key == null) {
      return;
    }
    Digest digest = digestOf(key);
    Mark known = newest.get(digest);
    long timestamp = entry.message().timestamp();
    if (known != null && known.partition() != partition && known.timestamp() > timestamp) {
      return;
    }
    if (entry.message().value() == null) {
      newest.remove(digest);
      withTombstones.add(partition);
    } else {
      newest.put(digest, new Mark(partition, entry.offset(), timestamp));
    }
    if (newest.size() > Streams.MAX_SNAPSHOT_KEYS) {
      throw new Refusal(
          ErrorCode.MESSAGE_TOO_LARGE,
          "A snapshot can have at most "
              + Streams.MAX_SNAPSHOT_KEYS
              + " keys, and this topic has more");
    }
  }

  /**
   * Tombstones are not kept, because nothing bounds their number. So a partition that had any is
   * shown a second time, to {@link #noteAgain}, for the sake of the partitions after it.
   */
  SortedSet<Integer> partitionsWithTombstones() {
    return withTombstones;
  }

  void noteAgain(int partition, Entry entry) {
    byte[] key = entry.message().key();
    if (key != null && entry.message().value() == null) {
      long deletedAt = entry.message().timestamp();
      newest.computeIfPresent(
          digestOf(key),
          (digest, known) ->
              known.partition() > partition && known.timestamp() < deletedAt ? null : known);
    }
  }

  int size() {
    return newest.size();
  }

  /** Each partition's in ascending order. One that has none is left out. */
  Map<Integer, long[]> offsets() {
    Map<Integer, LongStream.Builder> found = new HashMap<>();
    for (Mark mark : newest.values()) {
      found.computeIfAbsent(mark.partition(), unused -> LongStream.builder()).add(mark.offset());
    }
    Map<Integer, long[]> offsets = new HashMap<>();
    found.forEach((partition, all) -> offsets.put(partition, all.build().sorted().toArray()));
    return offsets;
  }

  private Digest digestOf(byte[] key) {
    ByteBuffer hash = ByteBuffer.wrap(sha256.digest(key));
    return new Digest(hash.getLong(), hash.getLong());
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException everyJavaHasIt) {
      throw new IllegalStateException(everyJavaHasIt);
    }
  }
}
