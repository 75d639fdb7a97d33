package dev.millrace.cli.log;

import dev.millrace.log.recovery.UnreadableRange;
import dev.millrace.log.recovery.UnreadableRange.Kind;
import dev.millrace.record.Batch;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;

/** Formats the problems that a log inspection found, as text and as JSON. */
final class FindingFormat {
  private FindingFormat() {}

  /** For a batch whose checksum is valid, but whose records cannot be parsed. */
  static UnreadableRange ofRecords(Path file, long position, Batch batch, String cause) {
    return new UnreadableRange(
        Kind.DAMAGE,
        file,
        position,
        batch.baseOffset(),
        OptionalLong.of(batch.nextOffset()),
        cause);
  }

  static String describe(UnreadableRange finding) {
    boolean torn = finding.kind() == Kind.TORN_TAIL;
    String problem = torn ? "torn tail" : "damage";
    if (finding.offset() == UnreadableRange.NO_OFFSET) {
      return "%s: %s at position %d: %s."
          .formatted(finding.file(), problem, finding.position(), finding.cause());
    }
    long next = finding.nextOffset().orElse(-1);
    String consequence =
        torn
            ? " It is not known to have been flushed, and the next start cuts it, unless the write-ahead log restores it."
            : next > finding.offset() ? " Reading can go on at offset " + next + "." : "";
    return "%s: %s at position %d, offset %d: %s.%s"
        .formatted(
            finding.file(),
            problem,
            finding.position(),
            finding.offset(),
            finding.cause(),
            consequence);
  }

  static Map<String, Object> toJson(UnreadableRange finding) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("problem", finding.kind() == Kind.TORN_TAIL ? "torn_tail" : "damage");
    json.put("file", finding.file().toString());
    json.put("position", finding.position());
    if (finding.offset() != UnreadableRange.NO_OFFSET) {
      json.put("offset", finding.offset());
    }
    finding.nextOffset().ifPresent(next -> json.put("nextOffset", next));
    json.put("cause", finding.cause());
    return json;
  }
}
