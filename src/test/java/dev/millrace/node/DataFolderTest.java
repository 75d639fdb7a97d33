package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DataFolderTest {
  private static final Path FOLDER = Path.of("/data");

  @Test
  void aRenameThatAKillLeftUnsyncedIsDurableOnceTheFolderIsOpen() throws IOException {
    for (int seed = 0; seed < 50; seed++) {
      var disk = new FakeDisk(seed * 7919L);
      disk.createDirectories(FOLDER);
      DataFolder.open(disk, FOLDER, 1).close();
      disk.replace(FOLDER.resolve("file.new"), new byte[] {1});
      disk.move(FOLDER.resolve("file.new"), FOLDER.resolve("file"));
      disk.kill();

      DataFolder.open(disk, FOLDER, 1).close();
      disk.crash();

      assertThat(disk.readAll(FOLDER.resolve("file"))).containsExactly(1);
    }
  }
}
