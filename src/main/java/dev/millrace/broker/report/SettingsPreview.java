package dev.millrace.broker.report;

import dev.millrace.broker.fetch.PartitionReader;
import dev.millrace.json.JsonWriter;
import dev.millrace.log.LogSettings;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.RetentionPreview;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * What a change of a topic's settings would delete. Records are counted in offsets.
 *
 * @param records those that retention would remove within a minute, and would not have otherwise
 * @param unavailable the partitions that might lose records and gave no answer
 * @param compacts whether compaction would begin on records that may be there
 */
public record SettingsPreview(long records, long held, long unavailable, boolean compacts) {
  public static Future<SettingsPreview> of(
      PartitionReader reads, Principal principal, Topic before, Topic after) {
    boolean compacts = after.settings().compacts() && !before.settings().compacts();
    if (!compacts && !keepsLess(before.logSettings(), after.logSettings())) {
      return Future.succeededFuture(new SettingsPreview(0, 0, 0, false));
    }
    List<Future<RetentionPreview>> parts =
        IntStream.range(0, before.partitions().size())
            .mapToObj(
                index ->
                    reads.previewRetention(principal, before.partition(index), after.settings()))
            .toList();
    return Future.join(parts).otherwiseEmpty().map(unused -> sum(parts, compacts));
  }

  /** Writes the field {@code deletes}. Its {@code warning} is null if nothing would go. */
  public JsonWriter writeTo(JsonWriter json) {
    List<String> warnings = warnings();
    return json.name("deletes")
        .beginObject()
        .field("records", records)
        .field("unavailable", unavailable)
        .field("compacts", compacts)
        .field("warning", warnings.isEmpty() ? null : String.join(" ", warnings))
        .endObject();
  }

  private List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (records > 0) {
      String share = records == held ? "all" : String.format(Locale.ROOT, "%,d", records);
      warnings.add(
          String.format(
              Locale.ROOT,
              "This deletes %s of the topic's records (%,d) within a minute.",
              share,
              held));
    }
    if (compacts) {
      warnings.add("Compaction will delete every record that has a newer one with the same key.");
    }
    if (unavailable > 0) {
      warnings.add(
          "%d of its partitions gave no answer, and may lose records that are not counted here."
              .formatted(unavailable));
    }
    return warnings;
  }

  private static SettingsPreview sum(List<Future<RetentionPreview>> parts, boolean compacts) {
    List<RetentionPreview> known =
        parts.stream().filter(Future::succeeded).map(Future::result).toList();
    long held = known.stream().mapToLong(RetentionPreview::held).sum();
    int unavailable = parts.size() - known.size();
    return new SettingsPreview(
        known.stream().mapToLong(RetentionPreview::deleted).sum(),
        held,
        unavailable,
        compacts && (held > 0 || unavailable > 0));
  }

  private static boolean keepsLess(LogSettings before, LogSettings after) {
    return isLower(before.retentionMs(), after.retentionMs())
        || isLower(before.retentionBytes(), after.retentionBytes());
  }

  private static boolean isLower(long before, long after) {
    return after >= 0 && (before < 0 || after < before);
  }
}
