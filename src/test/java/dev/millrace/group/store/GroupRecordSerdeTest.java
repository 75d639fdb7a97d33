package dev.millrace.group.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.OpaqueBytes;
import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordContents;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These bytes are on users' disks: they may be added to, but never changed. */
class GroupRecordSerdeTest {
  private static final GroupRecordSerde SERDE = new GroupRecordSerde();
  private static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);
  private static final String PARTITION_HEX = "0000000000000001 0000000000000002 00000003";
  private static final ClientInfo CALLER = new ClientInfo("c", "h");
  private static final String METADATA_KEY = "01 00000001 67";
  private static final String MEMBER_KEY = "03 00000001 67 00000001 6d";

  @Test
  void anOffset() {
    assertStoredAs(
        new GroupKey.Offset(PARTITION),
        new GroupValue.Offset(4, 5, "é", 6, 7),
        "04 00000001 67" + PARTITION_HEX,
        "01 00 0000000000000004 00000005 00000002 c3a9 0000000000000006 0000000000000007");
  }

  @Test
  void anOffsetInATransactionAndItsMarker() {
    assertStoredAs(
        new GroupKey.PendingOffset(9, PARTITION),
        new GroupValue.PendingOffset(new GroupValue.Offset(4, 5, "", 6, 0), 8),
        "05 00000001 67 0000000000000009" + PARTITION_HEX,
        "07 00 0000000000000004 00000005 00000000 0000000000000006 0000000000000000"
            + "0000000000000008");
    assertStoredAs(
        new GroupKey.TxnMarker(9),
        new GroupValue.TxnMarker(10, 11),
        "06 00000001 67 0000000000000009",
        "08 00 000000000000000a 000000000000000b");
  }

  @Test
  void anEmptySinceAndItsTombstone() {
    assertStoredAs(
        GroupKey.EMPTY_SINCE,
        new GroupValue.EmptySince(9),
        "02 00000001 67",
        "02 00 0000000000000009");
    assertStoredAs(GroupKey.EMPTY_SINCE, null, "02 00000001 67", null);
  }

  @Test
  void aClassicGroupInEachState() {
    Map.of(
            GroupState.EMPTY,
            "00",
            GroupState.PREPARING_REBALANCE,
            "01",
            GroupState.COMPLETING_REBALANCE,
            "02",
            GroupState.STABLE,
            "03")
        .forEach(
            (state, hex) ->
                assertStoredAs(
                    GroupKey.METADATA,
                    new GroupValue.ClassicMetadata(4, state, "t", "p", "m"),
                    METADATA_KEY,
                    "03 00 00000004" + hex + "00000001 74 00000001 70 00000001 6d"));
  }

  @Test
  void aClassicMember() {
    List<MemberProtocol> protocols =
        List.of(new MemberProtocol("p", new OpaqueBytes(new byte[] {8})));
    assertStoredAs(
        new GroupKey.Member("m"),
        new GroupValue.ClassicMember("i", CALLER, 4, 5, protocols, new OpaqueBytes(new byte[] {9})),
        MEMBER_KEY,
        "04 00 01 00000001 69 00000001 63 00000001 68 00000004 00000005"
            + "00000001 00000001 70 00000001 08 00000001 09");
  }

  @Test
  void aConsumerGroupAndMember() {
    assertStoredAs(
        GroupKey.METADATA, new GroupValue.ConsumerMetadata(4), METADATA_KEY, "05 00 00000004");
    var metadata = new GroupValue.MemberMetadata(null, "r", CALLER, 4, List.of("t"), "p", "a");
    assertStoredAs(
        new GroupKey.Member("m"),
        new GroupValue.ConsumerMember(
            metadata, 6, 5, new CurrentAssignment(Map.of(PARTITION, 2), Set.of(PARTITION))),
        MEMBER_KEY,
        "06 00 00 01 00000001 72 00000001 63 00000001 68 00000004 00000001 00000001 74"
            + "00000001 70 00000001 61 00000006 00000005 00000001"
            + PARTITION_HEX
            + "00000002 01");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"05 01 00000004", "63 00", "05 00 00000004 00", "03 00 00000004 00 7fffffff"})
  void whatIsUnknownOrMalformedIsNeverSkipped(String value) {
    assertThatThrownBy(() -> SERDE.decode(bytes(METADATA_KEY), bytes(value)))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aNamePicksTheSamePartitionForGood() {
    assertThat(Stream.of("", "g", "quakes", "polygenelubricants").map(GroupRequest::partitionOf))
        .containsExactly(0, 7, 4, 4);
  }

  private static void assertStoredAs(
      GroupKey key, GroupValue value, String keyHex, String valueHex) {
    GroupRecord record = new GroupRecord("g", key, value);
    RecordContents message = SERDE.encode(record, 0);
    assertThat(message.key()).isEqualTo(bytes(keyHex));
    assertThat(message.value()).isEqualTo(bytes(valueHex));
    assertThat(SERDE.decode(bytes(keyHex), bytes(valueHex))).isEqualTo(record);
  }

  private static byte[] bytes(String hex) {
    return hex == null ? null : HexFormat.of().parseHex(hex.replace(" ", ""));
  }
}
