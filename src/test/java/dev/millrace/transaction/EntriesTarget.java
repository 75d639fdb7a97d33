package dev.millrace.transaction;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.coordinator.Layout;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Oracles;
import dev.millrace.fuzz.Target;
import dev.millrace.group.api.Bytes;
import dev.millrace.group.api.Caller;
import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.store.GroupLayout;
import dev.millrace.group.store.Holding;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.PartitionId;
import dev.millrace.record.Message;
import dev.millrace.testing.Batches;
import dev.millrace.transaction.api.Parts;
import dev.millrace.transaction.api.Phase;
import dev.millrace.transaction.api.ProducerEpoch;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** A record of either coordinator's log: what can be read can be written and read again. */
public final class EntriesTarget implements Target {
  private static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);

  private final GroupLayout groups = new GroupLayout();
  private final EntryLayout transactions = new EntryLayout();

  @Override
  public List<byte[]> seeds() {
    var caller = new Caller("c", "h");
    var offset = new Value.Offset(4, 5, "é", 6, 7);
    var bytes = new Bytes(new byte[] {1, 2});
    var profile = new Value.Profile("i", null, caller, 1, List.of("t"), "p.*", "uniform");
    var holding = new Holding(Map.of(PARTITION, 4), Set.of(PARTITION));
    var producer = new ProducerEpoch(1, (short) 2);
    var parts = new Parts(Set.of(PARTITION), Set.of("g"));
    var standing = new Standing(producer, producer, 5, Phase.ONGOING, 6, 7, 8, parts);
    return List.of(
        ofGroup(new Key.Offset(PARTITION), offset),
        ofGroup(new Key.Pending(9, PARTITION), new Value.Pending(offset, 8)),
        ofGroup(new Key.Marker(9), new Value.Marker(10, 11)),
        ofGroup(Key.VACANCY, new Value.Vacancy(9)),
        ofGroup(Key.HEAD, new Value.ClassicHead(1, GroupState.STABLE, "consumer", "range", "m")),
        ofGroup(Key.HEAD, new Value.AssignedHead(1)),
        ofGroup(
            new Key.Member("m"),
            new Value.ClassicMember("i", caller, 1, 2, List.of(new Offer("range", bytes)), bytes)),
        ofGroup(new Key.Member("m"), new Value.AssignedMember(profile, 2, 1, holding)),
        seed(0, transactions.encode(new Entry("t", standing), 0)));
  }

  @Override
  public void run(Choices input) {
    Layout<?> layout = input.flag() ? groups : transactions;
    byte[] key = input.take(input.next());
    check(layout, key, input.hasMore() ? input.rest() : null);
  }

  private static <E> void check(Layout<E> layout, byte[] key, byte[] value) {
    E entry =
        Oracles.allocatingAtMost(
            50_000 + (value == null ? 0 : 100L * value.length),
            () -> {
              try {
                return layout.decode(key, value);
              } catch (IllegalArgumentException | IndexOutOfBoundsException unreadable) {
                return null;
              }
            });
    if (entry != null) {
      assertEquals(value == null, layout.isTombstone(entry));
      Message again = layout.encode(entry, 0);
      assertEquals(entry, layout.decode(again.key(), again.value()));
    }
  }

  private byte[] ofGroup(Key key, Value value) {
    return seed(1, groups.encode(new dev.millrace.group.store.Entry("g", key, value), 0));
  }

  private static byte[] seed(int layout, Message record) {
    return Choices.seed(Batches.joined(record.key(), record.value()), layout, record.key().length);
  }
}
