package dev.millrace.cli.log;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.log.recovery.LogInspector;
import dev.millrace.log.recovery.UnreadableRange;
import dev.millrace.model.BrokerException;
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

  @Mixin private OutputOptions output = new OutputOptions();

  @Override
  public Integer call() throws IOException {
    LogPaths logs = LogPaths.under(paths);
    try (var progress = new ProgressBar(output.terminal(), "Dumping", logs.bytes())) {
      var dump = new DumpVisitor(progress);
      logs.inspect(dump);
      return dump.intact ? ExitCode.OK : ExitCode.SOFTWARE;
    }
  }

  private final class DumpVisitor implements LogInspector.Visitor {
    private final Terminal terminal = output.terminal();
    private final ProgressBar progress;
    private @Nullable Path lastFile;
    private long bytes;
    private boolean intact = true;

    DumpVisitor(ProgressBar progress) {
      this.progress = progress;
    }

    @Override
    public void batch(Path file, long position, Batch batch) {
      bytes += batch.size();
      if (!terminal.outIsTty()) {
        progress.update(bytes, () -> TextFormat.bytes(bytes));
      }
      if (batch.nextOffset() <= fromOffset) {
        return;
      }
      try {
        var batchDump = new BatchDump(file, position, batch);
        if (output.isJson()) {
          terminal.writeLine(batchDump.toJson());
          return;
        }
        if (!file.equals(lastFile)) {
          terminal.println(TextFormat.escape(file.toString()));
          lastFile = file;
        }
        batchDump.describe(line -> terminal.println(TextFormat.escape(line)));
      } catch (BrokerException unreadable) {
        unreadable(FindingFormat.ofRecords(file, position, batch, unreadable.getMessage()));
      }
    }

    @Override
    public void unreadable(UnreadableRange finding) {
      intact = false;
      note(FindingFormat.describe(finding));
    }

    @Override
    public void note(String note) {
      terminal.flush();
      progress.note(note);
    }
  }
}
