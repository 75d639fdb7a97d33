package dev.millrace.transaction;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.coordinator.CoordinatorRecordSerde;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Oracles;
import dev.millrace.fuzz.Target;
import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.group.store.CurrentAssignment;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordContents;
import dev.millrace.testing.Batches;
import dev.millrace.transaction.api.ProducerIdAndEpoch;
import dev.millrace.transaction.api.TransactionParticipants;
import dev.millrace.transaction.api.TransactionPhase;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** A record of either coordinator's log: what can be read can be written and read again. */
public final class TransactionLogTarget implements Target {
  private static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);

  private final GroupRecordSerde groups = new GroupRecordSerde();
  private final TransactionLogFormat transactions = new TransactionLogFormat();

  @Override
  public List<byte[]> seeds() {
    var caller = new ClientInfo("c", "h");
    var offset = new GroupValue.Offset(4, 5, "é", 6, 7);
    var bytes = new OpaqueBytes(new byte[] {1, 2});
    var profile =
        new GroupValue.MemberMetadata("i", null, caller, 1, List.of("t"), "p.*", "uniform");
    var holding = new CurrentAssignment(Map.of(PARTITION, 4), Set.of(PARTITION));
    var producer = new ProducerIdAndEpoch(1, (short) 2);
    var parts = new TransactionParticipants(Set.of(PARTITION), Set.of("g"));
    var metadata =
        new TransactionMetadata(producer, producer, 5, TransactionPhase.ONGOING, 6, 7, 8, parts);
    return List.of(
        ofGroup(new GroupKey.Offset(PARTITION), offset),
        ofGroup(new GroupKey.PendingOffset(9, PARTITION), new GroupValue.PendingOffset(offset, 8)),
        ofGroup(new GroupKey.TxnMarker(9), new GroupValue.TxnMarker(10, 11)),
        ofGroup(GroupKey.EMPTY_SINCE, new GroupValue.EmptySince(9)),
        ofGroup(
            GroupKey.METADATA,
            new GroupValue.ClassicMetadata(1, GroupState.STABLE, "consumer", "range", "m")),
        ofGroup(GroupKey.METADATA, new GroupValue.ConsumerMetadata(1)),
        ofGroup(
            new GroupKey.Member("m"),
            new GroupValue.ClassicMember(
                "i", caller, 1, 2, List.of(new MemberProtocol("range", bytes)), bytes)),
        ofGroup(new GroupKey.Member("m"), new GroupValue.ConsumerMember(profile, 2, 1, holding)),
        seed(0, transactions.encode(new TransactionLogRecord("t", metadata), 0)));
  }

  @Override
  public void run(Choices input) {
    CoordinatorRecordSerde<?> layout = input.flag() ? groups : transactions;
    byte[] key = input.take(input.next());
    check(layout, key, input.hasMore() ? input.rest() : null);
  }

  private static <E> void check(CoordinatorRecordSerde<E> layout, byte[] key, byte[] value) {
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
      RecordContents again = layout.encode(entry, 0);
      assertEquals(entry, layout.decode(again.key(), again.value()));
    }
  }

  private byte[] ofGroup(GroupKey key, GroupValue value) {
    return seed(1, groups.encode(new dev.millrace.group.store.GroupRecord("g", key, value), 0));
  }

  private static byte[] seed(int layout, RecordContents record) {
    return Choices.seed(Batches.joined(record.key(), record.value()), layout, record.key().length);
  }
}
