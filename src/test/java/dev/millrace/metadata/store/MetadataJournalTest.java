package dev.millrace.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.config.HostPort;
import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionIncreases;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.StartupException;
import dev.millrace.testing.Batches;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class MetadataJournalTest {
  private static final Path FILE = Path.of("/metadata.journal");
  private static final UUID TOPIC = new UUID(3, 4);

  private static final PartitionState STABLE =
      new PartitionState(
          1, 2, 3, List.of(1), List.of(1), PartitionState.LeaderCandidates.NONE, null);
  private static final PartitionState REASSIGNING =
      new PartitionState(
          1,
          4,
          5,
          List.of(1, 2, 3),
          List.of(1),
          new PartitionState.LeaderCandidates(List.of(3, 2), List.of(3), List.of(2)),
          new PartitionState.Reassignment(List.of(1, 2), List.of(3)));
  static final NodeInfo NODE =
      new NodeInfo(
          1,
          new UUID(5, 6),
          new UUID(7, 8),
          "east",
          new HostPort("a", 9700),
          Map.of("default", new HostPort("b", 9092)),
          null,
          2,
          1,
          1);

  /** One of each kind of change. */
  static final List<MetadataChange> HISTORY =
      List.of(
          new MetadataChange.ClusterFormed(new UUID(1, 2)),
          new MetadataChange.TopicCreated(
              new Topic(TOPIC, "t", List.of(STABLE), new TopicSettings(Map.of("flush.ms", "5")))),
          new MetadataChange.PartitionsAdded(TOPIC, List.of(STABLE)),
          new MetadataChange.SettingsChanged(TOPIC, new TopicSettings(Map.of("segment.ms", "6"))),
          new MetadataChange.ProducerIdsAllocated(1000),
          new MetadataChange.VersionReached(9),
          new MetadataChange.PartitionsChanged(TOPIC, Map.of(1, REASSIGNING)),
          new MetadataChange.NodeChanged(new NodeRegistration(NODE, true, 9, false)),
          new MetadataChange.NodeRemoved(NODE.folderId()),
          new MetadataChange.TopicDeleted(TOPIC));

  private static final String FORMAT_1 =
      "4d524d4a0000000100000000000002147ca9d2140000002353f382ee070000000000000000010000"
          + "000000000001000000000000000206000000000000000000000046e25bb72a020000000000000003"
          + "00000000000000040001740000000100000001000000020000000300010000000100010000000100"
          + "00000000000000010008666c7573682e6d730001350000003479df2ddb0300000000000000030000"
          + "00000000000400000001000000010000000200000003000100000001000100000001000000000000"
          + "00000000220e2c5ff904000000000000000300000000000000040001000a7365676d656e742e6d73"
          + "00013600000009d5b528bd0600000000000003e80000000904377d75070000000000000009000000"
          + "60e8e4319b0800000000000000030000000000000004000000010000000100000001000000040000"
          + "00050003000000010000000200000003000100000001000200000003000000020001000000030001"
          + "0000000201000200000001000000020001000000030000005da6f8b18d0900000001000000000000"
          + "00050000000000000006000000000000000700000000000000080100046561737401000161000025"
          + "e40001000764656661756c7400016200002384000000000200000001000000010100000000000000"
          + "0900000000119d8ae7de0a00000000000000050000000000000006000000112143e30d0500000000"
          + "000000030000000000000004";

  private FakeDisk disk = new FakeDisk(0);

  @Test
  void format1IsWrittenAndRead() throws IOException {
    append(MetadataJournal.open(disk, FILE), 0);
    assertThat(HexFormat.of().formatHex(disk.readAll(FILE))).isEqualTo(FORMAT_1);

    disk.replace(FILE, HexFormat.of().parseHex(FORMAT_1));
    assertThat(loaded()).isEqualTo(after(HISTORY.size()).snapshot());
    assertThat(MetadataChangeCodec.decode(MetadataChangeCodec.encode(HISTORY))).isEqualTo(HISTORY);
  }

  @Test
  void anIncreaseIsStoredAndSurvivesASnapshot() {
    List<MetadataChange> increase =
        List.of(
            new MetadataChange.IncreaseRecorded(
                TOPIC, new PartitionIncreases.Increase(List.of(5L, 0L), 7)),
            new MetadataChange.IncreaseMarked(TOPIC, 9));
    String id = "00000000000000030000000000000004";
    String stored =
        "14"
            + id
            + "00000002"
            + "0000000000000005"
            + "0000000000000000"
            + "0000000000000007"
            + "13"
            + id
            + "0000000000000009";
    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(increase))).isEqualTo(stored);

    Metadata metadata = after(3).after(MetadataChangeCodec.decode(HexFormat.of().parseHex(stored)));
    List<MetadataChange> snapshot =
        MetadataChangeCodec.decode(MetadataChangeCodec.encode(metadata.snapshot()));
    Topic topic = Metadata.EMPTY.after(snapshot).require(TOPIC);
    assertThat(topic).isEqualTo(metadata.require(TOPIC));
    assertThat(topic.isIncreasing()).isTrue();
    assertThat(topic.increases().generationOf(0, 4)).isZero();
    assertThat(topic.increases().generationOf(0, 5)).isOne();
    assertThat(topic.increases().generationOf(2, 0)).isOne();
  }

  @Test
  void theHistoryIsStoredAndSurvivesASnapshot() {
    var shorter = new TopicSettings(Map.of("delete.retention.ms", "1"));
    Metadata metadata =
        after(HISTORY.size() - 2)
            .after(
                List.of(
                    new MetadataChange.NodeChanged(new NodeRegistration(NODE, false, 9, false)),
                    new MetadataChange.SettingsChanged(TOPIC, shorter),
                    new MetadataChange.VersionReached(10),
                    new MetadataChange.SettingsChanged(TOPIC, TopicSettings.DEFAULTS),
                    new MetadataChange.NodeRemoved(NODE.folderId())));
    List<MetadataChange> kept = List.of(new MetadataChange.HistoryKept(metadata.history()));
    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(kept)))
        .isEqualTo("15" + "00000001" + "0000000000000008" + "0000000000000009");

    List<MetadataChange> snapshot =
        MetadataChangeCodec.decode(MetadataChangeCodec.encode(metadata.snapshot()));
    assertThat(Metadata.EMPTY.after(snapshot).history()).isEqualTo(metadata.history());
  }

  @Test
  void aPowerCutAtAnyStepKeepsWhatWasAcknowledged() throws IOException {
    int stored = 0;
    for (int steps = 0; stored < HISTORY.size(); steps++) {
      for (int seed = 0; seed < 20; seed++) {
        disk = new FakeDisk(31L * steps + seed);
        MetadataJournal journal = MetadataJournal.open(disk, FILE);
        disk.haltAfter(steps);
        stored = append(journal, 0);
        disk.crash();

        int kept = loaded().equals(after(stored).snapshot()) ? stored : stored + 1;
        assertThat(loaded()).as("%d steps, seed %d", steps, seed).isEqualTo(after(kept).snapshot());
        append(MetadataJournal.open(disk, FILE), kept);
        disk.crash();
        assertThat(loaded()).isEqualTo(after(HISTORY.size()).snapshot());
      }
    }
  }

  @Test
  void aTornTailIsDropped() throws IOException {
    append(MetadataJournal.open(disk, FILE), 0);
    byte[] sound = disk.readAll(FILE);
    for (String tail :
        List.of("00", "0000000900000000060000", "00".repeat(99), "7fffffff00000000")) {
      disk.replace(FILE, Batches.joined(sound, HexFormat.of().parseHex(tail)));
      assertThat(loaded()).isEqualTo(after(HISTORY.size()).snapshot());
    }
  }

  @Test
  void damageToAnyEntryStopsTheStartAndChangesNothing() throws IOException {
    append(MetadataJournal.open(disk, FILE), 0);
    byte[] sound = disk.readAll(FILE);
    for (int at = 20; at < sound.length; at++) {
      for (byte[] damaged :
          List.of(Batches.damaged(sound, at, ~sound[at]), Arrays.copyOf(sound, at))) {
        disk.replace(FILE, damaged);
        assertThatThrownBy(this::loaded)
            .isInstanceOf(StartupException.class)
            .hasMessageContaining(FILE + " is damaged");
        assertThat(disk.readAll(FILE)).isEqualTo(damaged);
      }
    }
  }

  @Test
  void anEntryThatMakesNoSenseUnderItsChecksumIsNamed() throws IOException {
    MetadataChange ofNoTopic = new MetadataChange.PartitionsAdded(new UUID(9, 9), List.of(STABLE));
    MetadataChange ofNoPartition = new MetadataChange.PartitionsChanged(TOPIC, Map.of(7, STABLE));
    for (MetadataChange nonsense : List.of(ofNoTopic, ofNoPartition)) {
      disk = new FakeDisk(0);
      MetadataJournal journal = MetadataJournal.open(disk, FILE);
      journal.append(HISTORY.subList(0, 2), after(2));
      int at = disk.readAll(FILE).length;
      journal.append(List.of(nonsense), after(2));

      assertThatThrownBy(this::loaded)
          .isInstanceOf(StartupException.class)
          .hasMessageStartingWith(FILE + " cannot be read at byte " + at);
    }
  }

  @Test
  void aChangeThatIsCutShortUnderItsChecksumIsNamed() throws IOException {
    append(MetadataJournal.open(disk, FILE), 0);
    byte[] entry = HexFormat.of().parseHex("000000010000000005");
    disk.replace(FILE, JournalTarget.sealed(Batches.joined(disk.readAll(FILE), entry)));

    assertThatThrownBy(this::loaded)
        .isInstanceOf(StartupException.class)
        .hasMessageEndingWith("a change is cut short");
  }

  @Test
  void aLaterFormatStopsTheStart() throws IOException {
    append(MetadataJournal.open(disk, FILE), 0);
    disk.replace(FILE, Batches.damaged(disk.readAll(FILE), 7, 99));

    assertThatThrownBy(this::loaded)
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("later release");
    assertThatThrownBy(() -> MetadataChangeCodec.decode(new byte[] {99}))
        .hasMessageContaining("later release");
  }

  @Test
  void aChangeThatFailedToSyncIsGoneAfterTheNext() throws IOException {
    MetadataJournal journal = MetadataJournal.open(disk, FILE);
    journal.append(HISTORY.subList(0, 1), after(1));
    disk.failSyncs(true);
    assertThatThrownBy(
            () ->
                journal.append(List.of(new MetadataChange.TopicDeleted(new UUID(9, 9))), after(1)))
        .isInstanceOf(IOException.class);
    disk.failSyncs(false);

    append(journal, 1);
    disk.crash();

    assertThat(loaded()).isEqualTo(after(HISTORY.size()).snapshot());
  }

  @Test
  void anEntryThatFailedToSyncBeforeARestartIsWrittenAgain() throws IOException {
    MetadataJournal journal = MetadataJournal.open(disk, FILE);
    journal.append(HISTORY.subList(0, 1), after(1));
    disk.failSyncs(true);
    assertThat(append(journal, 1)).isOne();
    disk.failSyncs(false);
    disk.kill();
    List<Path> written = new ArrayList<>();
    disk.watch(
        (operation, path) -> {
          if (operation == FakeDisk.Operation.WRITE) {
            written.add(path);
          }
        });

    MetadataJournal.open(disk, FILE).append(HISTORY.subList(2, 3), after(3));

    assertThat(written).containsExactly(Path.of(FILE + ".tmp"));
    assertThat(loaded()).isEqualTo(after(3).snapshot());
  }

  @Test
  void theFileDoesNotGrowWithItsHistory() throws IOException {
    MetadataJournal journal = MetadataJournal.open(disk, FILE);
    for (int round = 0; round < 200; round++) {
      journal.append(Collections.nCopies(1000, HISTORY.get(0)), after(1));
    }
    assertThat(disk.usedBytes()).isLessThan(300_000);
    assertThat(loaded()).isEqualTo(after(1).snapshot());
  }

  /** Stores the history from that index on, and returns how far it came. */
  private static int append(MetadataJournal journal, int from) {
    for (int next = from; next < HISTORY.size(); next++) {
      try {
        journal.append(List.of(HISTORY.get(next)), after(next + 1));
      } catch (IOException halted) {
        return next;
      }
    }
    return HISTORY.size();
  }

  private List<MetadataChange> loaded() throws IOException {
    return MetadataJournal.open(disk, FILE).loaded().snapshot();
  }

  private static Metadata after(int changes) {
    return Metadata.EMPTY.after(HISTORY.subList(0, changes));
  }
}
