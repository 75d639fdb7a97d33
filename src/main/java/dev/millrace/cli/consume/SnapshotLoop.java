package dev.millrace.cli.consume;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Iterables;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.view.ViewPoller;
import dev.millrace.client.internal.view.ViewRecord;
import dev.millrace.record.RecordContents;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The loop of {@code consume --from snapshot}: each key's newest record, and under {@code --follow}
 * every change. The broker picks the records, and applies the filter.
 */
final class SnapshotLoop {
  private static final long MAX_KEY_BYTES = Runtime.getRuntime().maxMemory() / 4;
  private static final int OVERHEAD_BYTES_PER_KEY = 128;
  private static final int RETRACTIONS_AT_ONCE = 5000;

  private record Place(int partition, long offset, long timestampMs) {
    FetchedRecord retraction(String key) {
      var contents = new RecordContents(timestampMs, key.getBytes(ISO_8859_1), null, List.of());
      return new FetchedRecord(partition, offset, contents, true);
    }
  }

  private final ViewPoller reader;
  private final boolean follow;
  private final RecordPrinter printer;
  private final Terminal terminal;

  /**
   * The keys that were printed and not removed since, for a reset to retract, with a character for
   * each byte. Null if unknown.
   */
  private @Nullable Map<String, Place> printedKeys;

  private long keyBytes;
  private boolean isReachable = true;

  SnapshotLoop(ViewPoller reader, boolean follow, RecordPrinter printer) {
    this.reader = reader;
    this.follow = follow;
    this.printer = printer;
    terminal = printer.terminal();
    printedKeys = follow ? new LinkedHashMap<>() : null;
  }

  void run() {
    var stallTimer = new StallTimer();
    ViewPoller.Update update = reader.poll();
    long total = reader.offsetsLeft();
    boolean showsProgress = !follow && !terminal.outIsTty();
    try (var progress = new ProgressBar(terminal, "Reading", total)) {
      for (; ; update = reader.poll()) {
        print(update);
        if (printer.reachedLimit() || (update.isCaughtUp() && !follow)) {
          return;
        }
        stallTimer.check(update.outage() == null || follow);
        if (showsProgress) {
          progress.update(
              total - reader.offsetsLeft(), () -> TextFormat.count(printer.printed(), "record"));
        }
      }
    }
  }

  private void print(ViewPoller.Update update) {
    if (isReachable != (update.outage() == null)) {
      isReachable = !isReachable;
      terminal.note(describe(update.outage()));
    }
    if (update.isReset() && printer.printed() > 0) {
      retractAll();
    }
    printer.printAll(update.records().stream().map(FetchedRecord::of).toList());
    update.records().forEach(this::remember);
    printer.setUnevaluated(update.unevaluated());
    terminal.flush();
  }

  private static String describe(@Nullable MillraceException outage) {
    if (outage == null) {
      return "The brokers answer again.";
    }
    return outage.getCause() instanceof IOException
        ? "The brokers do not answer. Waiting for them."
        : "Waiting for a broker that can serve the snapshot: " + outage.getMessage();
  }

  private void remember(ViewRecord record) {
    Buffer key = printedKeys == null ? null : record.key();
    if (printedKeys == null || key == null) {
      return;
    }
    int before = printedKeys.size();
    if (record.hasValue()) {
      printedKeys.put(
          key.toString(ISO_8859_1),
          new Place(record.partition(), record.offset(), record.timestamp().toEpochMilli()));
    } else {
      printedKeys.remove(key.toString(ISO_8859_1));
    }
    keyBytes += (long) (printedKeys.size() - before) * (key.length() + OVERHEAD_BYTES_PER_KEY);
    if (keyBytes > MAX_KEY_BYTES) {
      printedKeys = null;
    }
  }

  private void retractAll() {
    String cause = "Compaction or retention has overtaken this reader";
    if (printedKeys == null) {
      throw new CommandException(cause + ", so what it printed is incomplete; run it again");
    }
    terminal.note(cause + ". Every key is retracted, and a new snapshot follows.");
    Iterables.partition(printedKeys.entrySet(), RETRACTIONS_AT_ONCE)
        .forEach(
            keys ->
                printer.printAll(
                    keys.stream().map(each -> each.getValue().retraction(each.getKey())).toList()));
    printedKeys.clear();
    keyBytes = 0;
  }
}
