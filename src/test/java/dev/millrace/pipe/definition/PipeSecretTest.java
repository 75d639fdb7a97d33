package dev.millrace.pipe.definition;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipeSecretTest {
  @TempDir Path folder;

  @Test
  void aFileLosesItsByteOrderMarkAndItsLastLineBreak() throws IOException {
    Path file = Files.writeString(folder.resolve("secret"), "\uFEFF pässword \r\n");

    assertThat(new PipeSecret.InFile(file).read()).isEqualTo(" pässword ");
  }

  @Test
  void aFileThatIsNotTextIsNamedWithoutItsContents() throws IOException {
    Path file = Files.writeString(folder.resolve("secret"), "pässword", ISO_8859_1);

    assertThatThrownBy(new PipeSecret.InFile(file)::read)
        .hasMessage(file + " line 1: this is not UTF-8 text; save the file as UTF-8");
  }
}
