package dev.millrace.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.TypeConversionException;

class TerminalOutputTest {
  @Test
  void aTableAlignsWhateverItsCellsHold() {
    var table =
        new Table("NAME", "SIZE")
            .row("地震", Table.bytes(1536))
            .row("a\tb\n", null)
            .row(List.of(), 7);

    assertThat(table.lines())
        .containsExactly(
            "NAME       SIZE", "地震    1.5 KiB", "a\\tb\\n        -", "-             7");
  }

  @Test
  void controlCharactersAreEscaped() {
    String reversing = Character.toString(0x202e);

    assertThat(TextFormat.escape("é\033]0;x\007\r" + reversing))
        .isEqualTo("é\\u001b]0;x\\u0007\\r\\u202e");
  }

  @Test
  void progressShowsOnlyAtATerminalAndErasesItself() {
    var file = new ByteArrayOutputStream();
    var screen = new ByteArrayOutputStream();
    try (var hidden = progress(file, false);
        var shown = progress(screen, true)) {
      await()
          .until(
              () -> {
                hidden.update(1, () -> "one");
                shown.update(1, () -> "one");
                return screen.size() > 0;
              });
    }

    assertThat(screen.toString(UTF_8)).contains("Work █", " 25% one").endsWith("\r\033[K");
    assertThat(file.size()).isZero();
  }

  @Test
  void readsTimesAndAges() {
    assertThat(TimeParser.instant("2026-01-31 09:30+01:00")).isEqualTo("2026-01-31T08:30:00Z");
    assertThat(TimeParser.instant("1900-01-01")).isEqualTo(Instant.EPOCH);
    assertThat(TimeParser.duration("1h30m5ms")).hasMillis(5_400_005);
    for (String wrong : List.of("", "15", "-5m", "2026-02-30", "999999999999w")) {
      assertThatThrownBy(() -> TimeParser.instant(wrong))
          .isInstanceOf(TypeConversionException.class);
    }
  }

  private static ProgressBar progress(OutputStream err, boolean isScreen) {
    return new ProgressBar(
        new Terminal(
            InputStream.nullInputStream(),
            OutputStream.nullOutputStream(),
            err,
            Map.of(),
            descriptor -> isScreen),
        "Work",
        4);
  }
}
