package dev.millrace.disk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real disk and the fake must behave alike, or tests on the fake prove little. */
class DiskTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void filesAreWrittenReadTruncatedAndReplaced(boolean real) throws IOException {
    Disk disk = real ? new RealDisk() : new FakeDisk(1);
    Path path = folder.resolve("a/b/file");
    disk.createDirectoriesDurably(path.getParent());
    assertThatThrownBy(() -> disk.openExisting(path)).isInstanceOf(NoSuchFileException.class);
    try (DiskFile file = disk.open(path)) {
      file.write(0, bytes(1, 2), bytes(3, 4));
      file.write(4, bytes(5));
      file.write(5, bytes(6), bytes(7));
      file.truncate(6);
      file.write(6, bytes(8), bytes(9));
      file.truncate(100);
      assertThatThrownBy(() -> file.read(6, ByteBuffer.allocate(3)))
          .isInstanceOf(EOFException.class);
    }
    assertThat(disk.readAll(path)).containsExactly(1, 2, 3, 4, 5, 6, 8, 9);

    disk.replace(path, new byte[] {7});
    assertThat(disk.readAll(path)).containsExactly(7);
    assertThat(disk.list(path.getParent())).containsExactly(path);
    disk.deleteTree(folder.resolve("a"));
    assertThat(disk.list(folder)).isEmpty();
  }

  @Test
  void aPowerCutLosesTearsOrKeepsWhatWasNotSynced() throws IOException {
    Set<String> fates = new HashSet<>();
    byte[] written = new byte[4096];
    Arrays.fill(written, (byte) 1);
    for (long seed = 0; seed < 100; seed++) {
      FakeDisk disk = new FakeDisk(seed * 7919);
      Path path = Path.of("/file");
      disk.replace(path, new byte[] {1});
      disk.open(path).write(1, ByteBuffer.wrap(written, 1, 4095));
      disk.open(Path.of("/unsynced"));
      disk.crash();

      byte[] left = disk.readAll(path);
      assertThat(left).startsWith(1);
      boolean prefix = Arrays.equals(left, Arrays.copyOf(written, left.length));
      fates.add(
          !prefix ? "holes" : left.length == 1 ? "lost" : left.length < 4096 ? "torn" : "kept");
      fates.add(disk.exists(Path.of("/unsynced")) ? "name kept" : "name lost");
    }
    assertThat(fates).containsOnly("holes", "lost", "torn", "kept", "name kept", "name lost");
  }

  @Test
  void aCrashInAReplacementLeavesTheOldOrTheNew() throws IOException {
    Path path = Path.of("/file");
    for (int operations = 0; operations < 6; operations++) {
      for (long seed = 0; seed < 20; seed++) {
        FakeDisk disk = new FakeDisk(seed * 7919);
        disk.replace(path, new byte[] {1});
        disk.haltAfter(operations);
        assertThatThrownBy(() -> disk.replace(path, new byte[] {2, 2}))
            .isInstanceOf(IOException.class);
        disk.crash();

        assertThat(HexFormat.of().formatHex(disk.readAll(path))).isIn("01", "0202");
      }
    }
  }

  private static ByteBuffer bytes(int... values) {
    ByteBuffer buffer = ByteBuffer.allocate(values.length);
    Arrays.stream(values).forEach(value -> buffer.put((byte) value));
    return buffer.flip();
  }
}
