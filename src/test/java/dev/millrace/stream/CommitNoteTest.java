package dev.millrace.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.stream.CommitNote.Restart;
import dev.millrace.stream.seek.ViewToken;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Groups and clients store these forms. */
class CommitNoteTest {
  private static final ViewToken.Bounds BOUNDS = new ViewToken.Bounds(3, 40, 5);

  @Test
  void aNoteHasItsExactText() {
    Map.of(
            "view1 1 2 3 40 5", new CommitNote(1, 2, BOUNDS, false, Restart.NONE),
            "view1 1 2 3 40 5 reset", new CommitNote(1, 2, BOUNDS, false, Restart.RESET),
            "view1 1 2 3 40 5 shared fresh", new CommitNote(1, 2, BOUNDS, true, Restart.FRESH))
        .forEach(
            (text, note) -> {
              assertThat(note).hasToString(text);
              assertThat(CommitNote.parse(text, 9)).isEqualTo(note);
            });
  }

  @Test
  void soHasAToken() {
    Map.of(
            "1-z_-_3-14-6", new ViewToken(35, Map.of(1, BOUNDS)),
            "1--10_3-14-6", new ViewToken(0, 36, Map.of(0, BOUNDS)))
        .forEach(
            (text, token) -> {
              assertThat(token).hasToString(text);
              assertThat(ViewToken.parse(text)).isEqualTo(token);
            });
  }
}
