package dev.millrace.pipe.file;

import java.time.LocalDate;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A file that is not published yet. Its name holds all that is needed to publish it, and is ignored
 * by Hadoop, Spark and globs for JSON Lines files.
 */
record StagedFile(String tag, String token, LocalDate date, long firstOffset, boolean isZipped) {
  private static final Pattern NAME =
      Pattern.compile(
          "\\.([\\w-]+)\\.(\\w+)\\.(\\d{4}-\\d\\d-\\d\\d)\\.(\\d{1,19})\\.(plain|zipped)\\.tmp");

  static Optional<StagedFile> parse(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        ? Optional.of(
            new StagedFile(
                parts.group(1),
                parts.group(2),
                LocalDate.parse(parts.group(3)),
                Long.parseLong(parts.group(4)),
                parts.group(5).equals("zipped")))
        : Optional.empty();
  }

  String name() {
    return "."
        + String.join(
            ".",
            tag,
            token,
            date.toString(),
            Long.toString(firstOffset),
            isZipped ? "zipped" : "plain",
            "tmp");
  }

  /** Within a partition, names sort in the order of offsets. */
  String publishedName(String prefix) {
    return String.format(
        Locale.ROOT, "%s-%020d.jsonl%s", prefix, firstOffset, isZipped ? ".gz" : "");
  }

  StagedFile zipped() {
    return new StagedFile(tag, token, date, firstOffset, true);
  }
}
