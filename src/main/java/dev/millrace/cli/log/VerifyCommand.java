package dev.millrace.cli.log;

import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.Progress;
import dev.millrace.cli.common.Text;
import dev.millrace.log.Finding;
import dev.millrace.log.Inspection;
import dev.millrace.model.Refusal;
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
    description = "Check every batch and record. Exits with 1 on damage or a torn tail.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace log verify data", "  millrace log verify data/topics/quakes-* --json"})
final class VerifyCommand implements Callable<Integer> {
  private static final int MOST_LISTED = 1000;

  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A segment, a partition's or a topic's folder, or a data folder.")
  private List<Path> paths = new ArrayList<>();

  @Mixin private Output output = new Output();

  private final List<Finding> listed = new ArrayList<>();
  private long batches;
  private long records;
  private long bytes;
  private long damaged;
  private long torn;

  @Override
  public Integer call() throws IOException {
    Logs logs = Logs.under(paths);
    try (var progress = new Progress(output.terminal(), "Verifying", logs.bytes())) {
      logs.inspect(new Check(progress));
    }
    if (output.isJson()) {
      output.json(toJson(logs));
    } else {
      listed.forEach(each -> output.terminal().println(Text.safe(Findings.describe(each))));
      output.terminal().println(summary(logs));
    }
    return damaged + torn == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private Map<String, Object> toJson(Logs logs) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("ok", damaged + torn == 0);
    json.put("logs", logs.paths().size());
    json.put("batches", batches);
    json.put("records", records);
    json.put("bytes", bytes);
    json.put("damaged", damaged);
    json.put("tornTails", torn);
    json.put("problems", listed.stream().map(Findings::toJson).toList());
    return json;
  }

  private String summary(Logs logs) {
    List<String> found = new ArrayList<>();
    if (damaged > 0) {
      found.add("damage in " + Text.count(damaged, "place"));
    }
    if (torn > 0) {
      found.add(Text.count(torn, "torn tail"));
    }
    return "Read %s, %s, in %s: %s."
        .formatted(
            Text.count(records, "record"),
            Text.bytes(bytes),
            Text.count(logs.paths().size(), "log"),
            found.isEmpty() ? "all sound" : String.join(", and ", found));
  }

  private final class Check implements Inspection.Visitor {
    private final Progress progress;

    Check(Progress progress) {
      this.progress = progress;
    }

    @Override
    public void batch(Path file, long position, Batch batch) {
      try {
        int count = 0;
        for (var cursor = new RecordCursor(batch); cursor.next(); ) {
          count++;
        }
        if (count != batch.count()) {
          String cause =
              "the batch claims %d records, but holds %d".formatted(batch.count(), count);
          finding(Findings.ofRecords(file, position, batch, cause));
        }
        records += batch.isControl() ? 0 : count;
      } catch (Refusal unreadable) {
        finding(Findings.ofRecords(file, position, batch, unreadable.getMessage()));
      }
      batches++;
      bytes += batch.size();
      progress.update(bytes, () -> Text.bytes(bytes));
    }

    @Override
    public void finding(Finding finding) {
      damaged += finding.kind() == Finding.Kind.DAMAGE ? 1 : 0;
      torn += finding.kind() == Finding.Kind.TORN_TAIL ? 1 : 0;
      if (listed.size() < MOST_LISTED) {
        listed.add(finding);
      }
    }

    @Override
    public void note(String note) {
      progress.note(note);
    }
  }
}
