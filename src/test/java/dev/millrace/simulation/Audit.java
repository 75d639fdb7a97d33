package dev.millrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.record.Header;
import dev.millrace.record.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What producers did in their transactions, held against what readers of committed records see.
 * Each transaction writes to a partition that loses nothing, so in the end its outcome shows there.
 */
final class Audit {
  static final class Transaction {
    final List<Item> items = new ArrayList<>();
    boolean mayCommit;
    boolean committed;

    @Override
    public String toString() {
      return "transaction " + items;
    }
  }

  /** One record. Its offset is known once it has been acknowledged. */
  static final class Item {
    final int number;
    final Transaction transaction;
    final Ledger ledger;
    final String key;
    final boolean deletes;
    long offset = -1;
    boolean wasPassedOver;

    private Item(int number, Transaction transaction, Ledger ledger, String key, boolean deletes) {
      this.number = number;
      this.transaction = transaction;
      this.ledger = ledger;
      this.key = key;
      this.deletes = deletes;
    }

    Message message(long nowMs) {
      var name = new Header(String.valueOf(number), null);
      return new Message(nowMs, key.getBytes(UTF_8), deletes ? null : new byte[8], List.of(name));
    }

    @Override
    public String toString() {
      return "#"
          + number
          + " ("
          + (deletes ? "no " : "")
          + key
          + " at "
          + ledger
          + "@"
          + offset
          + ")";
    }
  }

  final Ledger kept;
  final Ledger trimmed;
  final Ledger compacted;

  private final Cluster cluster;
  private final List<Item> items = new ArrayList<>();
  private final Map<Ledger, NavigableMap<Long, Item>> places = new HashMap<>();

  Audit(Cluster cluster, Ledger kept, Ledger trimmed, Ledger compacted) {
    this.cluster = cluster;
    this.kept = kept;
    this.trimmed = trimmed;
    this.compacted = compacted;
    ledgers().forEach(ledger -> places.put(ledger, new TreeMap<>()));
  }

  List<Ledger> ledgers() {
    return List.of(kept, trimmed, compacted);
  }

  /** Keys go out of use as time passes, so that what was deleted stays deleted. */
  Transaction plan() {
    Dice dice = cluster.dice;
    var transaction = new Transaction();
    for (int left = dice.between(2, 5); left > 0; left--) {
      Ledger ledger =
          transaction.items.isEmpty() ? kept : dice.pick(List.of(trimmed, compacted, compacted));
      String key = "k" + (items.size() / 25 + dice.between(0, 3));
      var item = new Item(items.size(), transaction, ledger, key, dice.percent(40));
      items.add(item);
      transaction.items.add(item);
    }
    return transaction;
  }

  Item itemOf(Message message) {
    return items.get(Integer.parseInt(message.headers().get(0).name()));
  }

  long endOffset(Ledger ledger) {
    return places.get(ledger).isEmpty() ? 0 : places.get(ledger).lastKey() + 1;
  }

  void onPlaced(Item item, long offset) {
    Item other = places.get(item.ledger).put(offset, item);
    Invariant.NO_ACKNOWLEDGED_RECORD_IS_LOST.require(
        other == null || other == item, () -> item + " takes the place of " + other);
    // A replica that never had the original, since it was deleted, cannot know a retry.
    Invariant.NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER.require(
        item.offset < 0 || item.offset == offset || item.ledger == trimmed,
        () -> item + " is also at offset " + offset);
    item.offset = offset;
  }

  void onRead(Ledger ledger, long from, long next, SortedMap<Long, Message> shown) {
    shown.forEach(
        (offset, message) -> {
          Item item = itemOf(message);
          Invariant.A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL.require(
              item.transaction.mayCommit, () -> item + " is shown, and nobody has committed it");
          onPlaced(item, offset);
          item.transaction.committed = true;
        });
    if (ledger != compacted) {
      places
          .get(ledger)
          .subMap(from, next)
          .forEach((offset, item) -> item.wasPassedOver |= !shown.containsKey(offset));
    }
  }

  /** Once every partition has been read through. */
  void requireWhole() {
    for (Item item : items) {
      Invariant.A_TRANSACTION_IS_SEEN_WHOLE_OR_NOT_AT_ALL.require(
          !item.transaction.committed || !item.wasPassedOver,
          () -> item + " was kept from a reader, out of the committed " + item.transaction);
    }
  }

  /** What is left of the compacted partition once compaction has done all it can, by offset. */
  List<Item> survivors() {
    Map<String, Item> newest = new HashMap<>();
    for (Item item : places.get(compacted).values()) {
      if (item.transaction.committed) {
        newest.put(item.key, item);
      }
    }
    return places.get(compacted).values().stream()
        .filter(item -> newest.get(item.key) == item && !item.deletes)
        .toList();
  }
}
