package dev.millrace.stream.rows;

import com.google.common.primitives.Longs;
import dev.millrace.json.DecodedPayload;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.store.StoreSession;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a table at one state. Valid while its session is open, on that session's thread. */
public final class TableSnapshot {
  private final TableState state;
  private final StoreSession session;
  private final TableKeys keys;
  private long rowsRead;

  public TableSnapshot(TableState state, StoreSession session) {
    this.state = state;
    this.session = session;
    keys = state.header().keys();
  }

  public TableState state() {
    return state;
  }

  public long rowsRead() {
    return rowsRead;
  }

  /**
   * The key's newest record, which may be a tombstone.
   *
   * @param unapplied records of the key that the table may not have yet, one a partition at most
   */
  public Optional<DecodedRecord> newest(byte[] key, List<DecodedRecord> unapplied) {
    List<Head> heads = new ArrayList<>(heads(key));
    Map<Head, DecodedRecord> newer = new HashMap<>();
    for (DecodedRecord record : unapplied) {
      if (record.offset() >= state.partition(record.partition()).end()) {
        heads.removeIf(head -> head.partition() == record.partition());
        newer.put(
            new Head(record.partition(), record.offset(), record.message().timestamp(), 0), record);
      }
    }
    heads.addAll(newer.keySet());
    Head winner = state.winnerOf(heads);
    return winner == null || newer.containsKey(winner)
        ? Optional.ofNullable(newer.get(winner))
        : Optional.ofNullable(row(winner.partition(), winner.offset())).map(Row::record);
  }

  /**
   * The keys that a lookup means by this: the bytes themselves, and those that a schema decodes to
   * them. There are several of the latter once the keys' schema has evolved.
   */
  public List<byte[]> keysSpelled(byte[] given) {
    List<byte[]> found = new ArrayList<>(List.of(given));
    if (state.header().schemas().known().isEmpty()) {
      return found;
    }
    for (byte[] spelled : DecodedPayload.spellingsOf(given)) {
      // What follows a spelling is its key, which begins with a zero.
      scanSpellings(
          Arrays.copyOf(spelled, spelled.length + 1),
          (entry, key) -> TableKeys.spelledLength(entry, key) != spelled.length || found.add(key));
    }
    return found;
  }

  public List<Head> heads(byte[] key) {
    return Head.decode(session.get(keys.heads(key)));
  }

  /**
   * Visits the heads of the keys with the prefix, and maybe of others, until the visitor returns
   * false.
   */
  public void scanHeads(byte[] prefix, Predicate<Head> visitor) {
    byte[] from = keys.heads(prefix);
    session.scan(
        from, TableKeys.after(from), (key, heads) -> Head.decode(heads).stream().allMatch(visitor));
    scanSpellings(prefix, (entry, key) -> heads(key).stream().allMatch(visitor));
  }

  private void scanSpellings(byte[] prefix, BiPredicate<byte[], byte[]> visitor) {
    if (!state.header().schemas().known().isEmpty()) {
      byte[] from = keys.spelling(prefix, new byte[0]);
      session.scan(from, TableKeys.after(from), visitor);
    }
  }

  /** Null if the table has no such row, or no longer. */
  public @Nullable Row row(int partition, long offset) {
    byte[] stored = offset < 0 ? null : session.get(keys.row(partition, offset));
    if (stored == null) {
      return null;
    }
    rowsRead++;
    return new Row(
        partition, offset, stored, () -> successorOf(partition, offset), state.schemas());
  }

  /**
   * Visits the rows in a range of offsets, until the visitor returns false. Returns the offset
   * after the last row visited in that case, and otherwise {@code to}.
   */
  public long scanRows(int partition, long from, long to, Predicate<Row> visitor) {
    var scan = new RowScan(partition, to, visitor);
    session.scan(keys.row(partition, from), keys.row(partition, to), scan);
    scan.visitHeld(Row.NO_SUCCESSOR);
    return scan.next;
  }

  /** The first offsets in a range at which the index has the value. */
  public long[] postings(
      TableIndex index, String value, int partition, long from, long to, int limit) {
    List<Long> offsets = new ArrayList<>();
    session.scan(
        keys.posting(index.id(), value, partition, from),
        keys.posting(index.id(), value, partition, to),
        (key, nothing) -> offsets.add(TableKeys.offsetOf(key)) && offsets.size() < limit);
    return Longs.toArray(offsets);
  }

  private long successorOf(int partition, long offset) {
    byte[] stored = session.get(keys.successor(partition, offset));
    return stored == null ? Row.NO_SUCCESSOR : Longs.fromByteArray(stored);
  }

  /** Holds each row back until the next key shows whether it has a successor. */
  private final class RowScan implements BiPredicate<byte[], byte[]> {
    private final int partition;
    private final Predicate<Row> visitor;
    private byte @Nullable [] held;
    private long heldOffset;
    long next;

    RowScan(int partition, long to, Predicate<Row> visitor) {
      this.partition = partition;
      this.visitor = visitor;
      next = to;
    }

    @Override
    public boolean test(byte[] key, byte[] value) {
      if (!TableKeys.isRow(key)) {
        return visitHeld(Longs.fromByteArray(value));
      }
      if (!visitHeld(Row.NO_SUCCESSOR)) {
        return false;
      }
      held = value;
      heldOffset = TableKeys.offsetOf(key);
      return true;
    }

    boolean visitHeld(long successor) {
      if (held == null) {
        return true;
      }
      var row = new Row(partition, heldOffset, held, () -> successor, state.schemas());
      held = null;
      rowsRead++;
      boolean wantsMore = visitor.test(row);
      next = wantsMore ? next : heldOffset + 1;
      return wantsMore;
    }
  }
}
