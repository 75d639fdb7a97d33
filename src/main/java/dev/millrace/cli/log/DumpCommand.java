package dev.millrace.cli.log;

import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.Progress;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.Text;
import dev.millrace.log.Finding;
import dev.millrace.log.Inspection;
import dev.millrace.model.Refusal;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "dump",
    description = "Print every field of every batch and record, as they are stored.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace log dump data/topics/quakes-*/0 --from-offset 1500",
      "  millrace log dump 00000000000000000000.log --json | jq .producerId"
    })
final class DumpCommand implements Callable<Integer> {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A segment, a partition's or a topic's folder, or a data folder.")
  private List<Path> paths = new ArrayList<>();

  @Option(
      names = "--from-offset",
      paramLabel = "N",
      description = "Leave out the batches that end before this offset.")
  private long fromOffset;

  @Mixin private Output output = new Output();

  @Override
  public Integer call() throws IOException {
    Logs logs = Logs.under(paths);
    try (var progress = new Progress(output.terminal(), "Dumping", logs.bytes())) {
      var dump = new Dump(progress);
      logs.inspect(dump);
      return dump.sound ? ExitCode.OK : ExitCode.SOFTWARE;
    }
  }

  private final class Dump implements Inspection.Visitor {
    private final Terminal terminal = output.terminal();
    private final Progress progress;
    private @Nullable Path lastFile;
    private long bytes;
    private boolean sound = true;

    Dump(Progress progress) {
      this.progress = progress;
    }

    @Override
    public void batch(Path file, long position, Batch batch) {
      bytes += batch.size();
      if (!terminal.outIsScreen()) {
        progress.update(bytes, () -> Text.bytes(bytes));
      }
      if (batch.nextOffset() <= fromOffset) {
        return;
      }
      try {
        var shown = new StoredBatch(file, position, batch);
        if (output.isJson()) {
          terminal.writeLine(shown.toJson());
          return;
        }
        if (!file.equals(lastFile)) {
          terminal.println(Text.safe(file.toString()));
          lastFile = file;
        }
        shown.describe(line -> terminal.println(Text.safe(line)));
      } catch (Refusal unreadable) {
        finding(Findings.ofRecords(file, position, batch, unreadable.getMessage()));
      }
    }

    @Override
    public void finding(Finding finding) {
      sound = false;
      note(Findings.describe(finding));
    }

    @Override
    public void note(String note) {
      terminal.flush();
      progress.note(note);
    }
  }
}
