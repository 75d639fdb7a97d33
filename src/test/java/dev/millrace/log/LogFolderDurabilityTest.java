package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A flushed log survives a power cut, whatever became of earlier attempts to make its folders. */
class LogFolderDurabilityTest {
  private static final Path FOLDER = Path.of("/data/topics/events/0");

  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = new LogFixture(disk, FOLDER, LogFixture.KEEP_ALL, 1);

  @Test
  void afterAFailedSync() throws IOException {
    disk.createDirectoriesDurably(Path.of("/data"));
    disk.failSyncs(true);
    assertThat(fixture.tryOpen().failed()).isTrue();
    disk.failSyncs(false);

    assertThatAFlushedRecordSurvives();
  }

  @Test
  void afterAKillBeforeTheSync() throws IOException {
    disk.createDirectoriesDurably(Path.of("/data/topics"));
    disk.createDirectories(FOLDER.getParent());

    assertThatAFlushedRecordSurvives();
  }

  private void assertThatAFlushedRecordSurvives() throws IOException {
    fixture.open().append(1, 100);
    fixture.flush();

    disk.loseAllThatIsNotSynced();
    disk.crash();

    assertThat(fixture.open().log.endOffset()).isOne();
  }
}
