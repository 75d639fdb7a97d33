package dev.millrace.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DataFolderTest {
  private static final Path FOLDER = Path.of("/upgraded");
  private static final Path IDENTITY = FOLDER.resolve("node.properties");
  private static final String REST = "\nnode=1\nfolder-id=00000000-0000-0001-0000-000000000002\n";

  private final FakeDisk disk = new FakeDisk(1);

  @Test
  void format1IsDurablyRaisedAndKeepsItsIdEvenOnAFullDisk() throws IOException {
    disk.createDirectoriesDurably(FOLDER);
    disk.replace(IDENTITY, ("format=1" + REST).getBytes(UTF_8));
    disk.fill();

    DataFolder.open(disk, FOLDER, 1).close();
    disk.loseAllThatIsNotSynced();
    disk.crash();

    assertThat(disk.readAll(IDENTITY)).asString(UTF_8).isEqualTo("format=2" + REST);
  }

  @Test
  void aLaterFormatIsRefusedAndLeftAsItIs() throws IOException {
    disk.createDirectoriesDurably(FOLDER);
    disk.replace(IDENTITY, ("format=3" + REST).getBytes(UTF_8));

    assertThatThrownBy(() -> DataFolder.open(disk, FOLDER, 1))
        .hasMessageContainingAll("data format 3", "later release");
    assertThat(disk.readAll(IDENTITY)).asString(UTF_8).startsWith("format=3");
  }
}
