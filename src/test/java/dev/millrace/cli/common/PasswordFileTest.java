package dev.millrace.cli.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PasswordFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE"})
  void theFirstLineIsTheSameInEveryEncoding(String encoding) throws IOException {
    for (String text : List.of("\uFEFFa pässword ", "\uFEFFa pässword \r\nand a note\r\n")) {
      Path file = Files.writeString(folder.resolve("password"), text, Charset.forName(encoding));
      assertThat(PasswordFile.read(file)).isEqualTo("a pässword ");
    }
  }

  @Test
  void utf8NeedsNoByteOrderMark() throws IOException {
    Path file = Files.writeString(folder.resolve("password"), "a pässword ");
    assertThat(PasswordFile.read(file)).isEqualTo("a pässword ");
  }

  @Test
  void aFileThatHoldsNoPasswordSaysWhy() throws IOException {
    Path file = folder.resolve("password");
    assertThatThrownBy(() -> PasswordFile.read(file)).hasMessageEndingWith("no such file");
    Files.writeString(file, "");
    assertThatThrownBy(() -> PasswordFile.read(file)).hasMessageEndingWith("is empty");
    Files.writeString(file, "password", UTF_16LE);
    assertThatThrownBy(() -> PasswordFile.read(file)).hasMessageContaining("not a readable UTF-8");
    Files.writeString(file, "pässword", ISO_8859_1);
    assertThatThrownBy(() -> PasswordFile.read(file)).hasMessageContaining("not a readable UTF-8");
  }
}
