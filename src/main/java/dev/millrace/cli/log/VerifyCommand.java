package dev.millrace.cli.log;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.log.recovery.LogInspector;
import dev.millrace.log.recovery.UnreadableRange;
import dev.millrace.model.BrokerException;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description =
        "Check every batch and record, and the write-ahead log. Exits with 1 on damage or a torn tail.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace log verify data", "  millrace log verify data/topics/quakes-* --json"})
final class VerifyCommand implements Callable<Integer> {
  private static final int MAX_LISTED = 1000;

  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A segment, a partition's or a topic's folder, or a data folder.")
  private List<Path> paths = new ArrayList<>();

  @Mixin private OutputOptions output = new OutputOptions();

  private final List<UnreadableRange> listed = new ArrayList<>();
  private long batches;
  private long records;
  private long bytes;
  private long damaged;
  private long torn;

  @Override
  public Integer call() throws IOException {
    LogPaths logs = LogPaths.under(paths);
    try (var progress = new ProgressBar(output.terminal(), "Verifying", logs.bytes())) {
      logs.inspect(new VerifyVisitor(progress));
    }
    if (output.isJson()) {
      output.json(toJson(logs));
    } else {
      listed.forEach(
          each -> output.terminal().println(TextFormat.escape(FindingFormat.describe(each))));
      output.terminal().println(summary(logs));
    }
    return damaged + torn == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private Map<String, Object> toJson(LogPaths logs) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("ok", damaged + torn == 0);
    json.put("logs", logs.paths().size());
    json.put("batches", batches);
    json.put("records", records);
    json.put("bytes", bytes);
    json.put("damaged", damaged);
    json.put("tornTails", torn);
    json.put("problems", listed.stream().map(FindingFormat::toJson).toList());
    return json;
  }

  private String summary(LogPaths logs) {
    List<String> found = new ArrayList<>();
    if (damaged > 0) {
      found.add("damage in " + TextFormat.count(damaged, "place"));
    }
    if (torn > 0) {
      found.add(TextFormat.count(torn, "torn tail"));
    }
    return "Read %s, %s, in %s: %s."
        .formatted(
            TextFormat.count(records, "record"),
            TextFormat.bytes(bytes),
            TextFormat.count(logs.paths().size(), "log"),
            found.isEmpty() ? "all sound" : String.join(", and ", found));
  }

  private final class VerifyVisitor implements LogInspector.Visitor {
    private final ProgressBar progress;

    VerifyVisitor(ProgressBar progress) {
      this.progress = progress;
    }

    @Override
    public void batch(Path file, long position, Batch batch) {
      try {
        int count = 0;
        for (var cursor = new RecordCursor(batch); cursor.next(); ) {
          count++;
        }
        if (count != batch.recordCount()) {
          String cause =
              "the batch claims %d records, but holds %d".formatted(batch.recordCount(), count);
          unreadable(FindingFormat.ofRecords(file, position, batch, cause));
        }
        records += batch.isControl() ? 0 : count;
      } catch (BrokerException unreadable) {
        unreadable(FindingFormat.ofRecords(file, position, batch, unreadable.getMessage()));
      }
      batches++;
      bytes += batch.size();
      progress.update(bytes, () -> TextFormat.bytes(bytes));
    }

    @Override
    public void unreadable(UnreadableRange finding) {
      damaged += finding.kind() == UnreadableRange.Kind.DAMAGE ? 1 : 0;
      torn += finding.kind() == UnreadableRange.Kind.TORN_TAIL ? 1 : 0;
      if (listed.size() < MAX_LISTED) {
        listed.add(finding);
      }
    }

    @Override
    public void note(String note) {
      progress.note(note);
    }
  }
}
