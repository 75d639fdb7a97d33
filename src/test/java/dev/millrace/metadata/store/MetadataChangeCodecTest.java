package dev.millrace.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.Placement;
import dev.millrace.metadata.progress.NodeMark;
import java.io.EOFException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** These bytes are on users' disks. {@link MetadataJournalTest} pins the other kinds of change. */
class MetadataChangeCodecTest {
  @Test
  void textIsInJavasModifiedUtf8() {
    assertStoredAs(
        "12" + "000a" + "c3a9" + "c080" + "eda0bdedb880",
        List.of(new MetadataChange.PipeDeleted("é\0😀")));
  }

  @Test
  void aNodesListenersAreSortedAndItsMissingFieldsFlagged() {
    var address = new HostPort("h", 1);
    Map<String, HostPort> listeners = Map.of("b", address, "a", address);
    var node =
        new NodeInfo(1, new UUID(0, 2), new UUID(0, 3), null, null, listeners, address, 4, 5, 6);
    assertStoredAs(
        "09"
            + "00000001"
            + "00000000000000000000000000000002"
            + "00000000000000000000000000000003"
            + "0000"
            + "0002"
            + "00016100016800000001"
            + "00016200016800000001"
            + "0100016800000001"
            + "000000040000000500000006"
            + "00000000000000000701",
        List.of(new MetadataChange.NodeChanged(new NodeRegistration(node, false, 7, true))));
  }

  @Test
  void aPlacementAndADueBalanceAreOneByteEach() {
    var id = new UUID(0, 2);
    String kindAndId = "2800000000000000000000000000000002";
    assertStoredAs(
        kindAndId + "01" + kindAndId + "02" + kindAndId + "03" + "2901",
        List.of(
            new MetadataChange.PlacementChanged(id, Placement.DEFAULT_COUNT),
            new MetadataChange.PlacementChanged(id, Placement.GIVEN_COUNT),
            new MetadataChange.PlacementChanged(id, Placement.GIVEN_NODES),
            new MetadataChange.BalanceDue(true)));
  }

  @Test
  void aNodesMarkAndAPartitionsResumeOffset() {
    var state = new PartitionState(1, 2, 3, List.of(1), List.of(1), LeaderCandidates.NONE, null, 4);
    assertStoredAs(
        "20"
            + "00000001"
            + "0000000000000002"
            + "0000000000000003"
            + "03"
            + "00000000000000000000000000000002"
            + "00000001"
            + "000000010000000200000003"
            + "000100000001"
            + "000100000001"
            + "000000000000"
            + "02"
            + "0000000000000004",
        List.of(
            new MetadataChange.NodeMarked(1, new NodeMark(2, 3)),
            new MetadataChange.PartitionsAdded(new UUID(0, 2), List.of(state))));
  }

  @Test
  void aChangeThatEndsAtAnyByteIsCutShort() {
    for (MetadataChange change : MetadataJournalTest.HISTORY) {
      byte[] whole = MetadataChangeCodec.encode(List.of(change));
      for (int length = 1; length < whole.length; length++) {
        byte[] part = Arrays.copyOf(whole, length);
        assertThatThrownBy(() -> MetadataChangeCodec.decode(part))
            .hasCauseInstanceOf(EOFException.class);
      }
    }
  }

  private static void assertStoredAs(String hex, List<MetadataChange> changes) {
    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(changes))).isEqualTo(hex);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(hex))).isEqualTo(changes);
  }
}
