package dev.millrace.metadata.store;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.disk.FakeDisk;
import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Oracles;
import dev.millrace.fuzz.Target;
import dev.millrace.metadata.AccessTableTest;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataEntries;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.metadata.quota.StoredQuotaTest;
import dev.millrace.model.Principal;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.zip.CRC32C;

/** Any file as the journal: it is refused by name, or it loads, goes on, and loads the same. */
public final class JournalTarget implements Target {
  private static final Path FILE = Path.of("/metadata.journal");
  private static final int HEADER_BYTES = 20;

  public static MetadataView oneNode() {
    var view = new MetadataView();
    view.apply(MetadataEntries.register(view, MetadataJournalTest.NODE));
    return view;
  }

  @Override
  public List<byte[]> seeds() throws IOException {
    var declared =
        new StoredPipe.Declared(new UUID(1, 2), Principal.user("u", "h", 3), Map.of("a", "b"));
    StoredPipe pipe = StoredPipe.initial("p").with(declared).resend(new UUID(3, 4), List.of(5L));
    List<MetadataChange> pipes =
        List.of(new MetadataChange.PipeStored(pipe), new MetadataChange.PipeDeleted("q"));
    List<byte[]> seeds = new ArrayList<>();
    for (List<MetadataChange> history :
        List.of(
            MetadataJournalTest.HISTORY, AccessTableTest.HISTORY, StoredQuotaTest.HISTORY, pipes)) {
      var disk = new FakeDisk(0);
      MetadataJournal journal = MetadataJournal.open(disk, FILE);
      for (int i = 1; i <= history.size(); i++) {
        journal.append(history.subList(i - 1, i), Metadata.EMPTY.after(history.subList(0, i)));
      }
      seeds.add(Choices.seed(disk.readAll(FILE), 1));
    }
    return seeds;
  }

  @Override
  public void run(Choices input) throws IOException {
    byte[] bytes = input.flag() ? sealed(input.rest()) : input.rest();
    var disk = new FakeDisk(0);
    disk.replace(FILE, bytes);
    // One text may claim 64 KiB before it turns out to be missing.
    MetadataJournal journal =
        Oracles.allocatingAtMost(500_000 + 1000L * bytes.length, () -> open(disk));
    assertArrayEquals(bytes, disk.readAll(FILE), "Loading changes nothing");
    if (journal == null) {
      return;
    }
    List<MetadataChange> snapshot = journal.loaded().snapshot();
    Metadata restored =
        Metadata.EMPTY.after(MetadataChangeCodec.decode(MetadataChangeCodec.encode(snapshot)));
    assertEquals(snapshot, restored.snapshot());

    List<MetadataChange> next = List.of(new MetadataChange.ProducerIdsAllocated(77));
    Metadata expected = journal.loaded().after(next);
    journal.append(next, expected);
    disk.crash();
    assertEquals(expected.snapshot(), MetadataJournal.open(disk, FILE).loaded().snapshot());
  }

  private static MetadataJournal open(FakeDisk disk) {
    try {
      return MetadataJournal.open(disk, FILE);
    } catch (StartupException failure) {
      String message = failure.getMessage();
      assertTrue(message.startsWith(FILE + " ") && !message.endsWith(": null"), message);
      return null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Gives each entry whose length fits the checksum that it needs. */
  static byte[] sealed(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    for (int at = HEADER_BYTES; bytes.length - at > 8; at += 8 + file.getInt(at)) {
      if (file.getInt(at) < 0 || file.getInt(at) > bytes.length - at - 8) {
        break;
      }
      var checksum = new CRC32C();
      checksum.update(bytes, at + 8, file.getInt(at));
      file.putInt(at + 4, (int) checksum.getValue());
    }
    return bytes;
  }
}
