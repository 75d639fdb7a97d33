package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Each line that is not blank is a value. */
record LineSource(LookaheadReader text) implements RecordSource {
  @Override
  public @Nullable InputRecord next() throws IOException {
    while (text.peek(0) != LookaheadReader.END) {
      long line = text.line();
      String value = text.takeLine();
      if (!value.isBlank()) {
        return InputRecord.of(line, null, value.getBytes(UTF_8));
      }
    }
    return null;
  }
}
