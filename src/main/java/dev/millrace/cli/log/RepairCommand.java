package dev.millrace.cli.log;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.disk.RealDisk;
import dev.millrace.log.repair.LossAcceptor.Outcome;
import dev.millrace.metadata.Topic;
import dev.millrace.node.DataFolderRepair;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "repair",
    description =
        "Give up a stopped node's damaged records, so that readers pass over them. Their bytes are kept in damaged/.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace log repair data"})
final class RepairCommand implements Callable<Integer>, DataFolderRepair.Listener {
  private static final int MAX_LISTED = 10_000;

  @Parameters(paramLabel = "FOLDER", description = "The node's data folder.")
  private Path folder = Path.of("");

  @ArgGroup(exclusive = false, heading = "%nOnly one range, as a cluster's node requires:%n")
  private @Nullable Range only;

  static final class Range {
    @Option(names = "--topic", required = true, description = "The range's topic.")
    private String topic = "";

    @Option(names = "--partition", required = true, description = "Its partition.")
    private int partition;

    @Option(names = "--offset", required = true, description = "Any of its offsets.")
    private long offset;
  }

  @Option(
      names = "--accept-journal",
      description =
          "Instead, go on with a metadata.journal that is older than the data, or with none.")
  private boolean acceptsJournal;

  @Mixin private OutputOptions output = new OutputOptions();

  private final List<Map<String, Object>> listed = new ArrayList<>();
  private long logs;
  private long places;
  private long lostOffsets;

  @Override
  public Integer call() throws IOException {
    if (acceptsJournal) {
      acceptJournal();
      return ExitCode.OK;
    }
    var target =
        only == null ? null : new DataFolderRepair.Target(only.topic, only.partition, only.offset);
    DataFolderRepair.run(new RealDisk(), folder, target, this);
    if (output.isJson()) {
      output.json(
          Map.of("logs", logs, "repaired", places, "lostOffsets", lostOffsets, "repairs", listed));
    } else {
      String result =
          places == 0
              ? "nothing to repair"
              : "repaired %s, and lost %s"
                  .formatted(
                      TextFormat.count(places, "place"), TextFormat.count(lostOffsets, "offset"));
      output.terminal().println("Read " + TextFormat.count(logs, "log") + ": " + result + ".");
    }
    return ExitCode.OK;
  }

  @Override
  public void onWalFileSetAside(Path keptFile) {
    report(
        Map.of("result", "wal_file_set_aside", "kept", keptFile.toString()),
        "A damaged file of the write-ahead log is now %s. If the machine lost power, the last records before that may be missing."
            .formatted(keptFile));
  }

  @Override
  public void onRepaired(String topic, int partition, Outcome outcome) {
    long last = outcome.toOffset() - 1;
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("result", outcome.isCorrected() ? "corrected" : "lost");
    json.put("topic", topic);
    json.put("partition", partition);
    json.put("offset", outcome.fromOffset());
    json.put("nextOffset", outcome.toOffset());
    String offsets =
        last == outcome.fromOffset()
            ? "offset " + last
            : "offsets " + outcome.fromOffset() + " to " + last;
    String text =
        outcome.isCorrected()
            ? "corrected a changed byte at " + offsets + "."
            : "lost " + offsets + "." + consequenceIn(topic);
    if (outcome.keptFile() != null) {
      json.put("kept", outcome.keptFile().toString());
      text += " The damaged bytes are in " + outcome.keptFile();
    }
    lostOffsets += outcome.isCorrected() ? 0 : outcome.toOffset() - outcome.fromOffset();
    report(json, "%s partition %d: %s".formatted(topic, partition, text));
  }

  @Override
  public void onLogChecked() {
    logs++;
  }

  @Override
  public void onLogsLeftToCluster() {
    output
        .terminal()
        .note(
            "This node belongs to a cluster, whose nodes repair each other's logs. To give up a"
                + " range that `millrace cluster` shows as lost, name it with --topic, --partition"
                + " and --offset.");
  }

  private void acceptJournal() throws IOException {
    List<String> found = DataFolderRepair.acceptJournal(new RealDisk(), folder);
    String text =
        "The journal is accepted. Topic settings, users, ACLs and pipes are as it has them.";
    if (!found.isEmpty()) {
      text +=
          " These topics were not in it, and keep all their records until you give them settings: "
              + String.join(", ", found);
    }
    output.done(Map.of("foundTopics", found), TextFormat.escape(text));
  }

  private static String consequenceIn(String topic) {
    return switch (topic) {
      case Topic.GROUPS -> " Some groups may be back at earlier offsets, or have none: check them.";
      case Topic.TRANSACTIONS -> " Transactions of that time may stay open, or be aborted in part.";
      case Topic.SCHEMAS -> " Some schemas may be missing: import them with their ids.";
      default -> "";
    };
  }

  private void report(Map<String, Object> json, String text) {
    places++;
    if (!output.isJson()) {
      output.terminal().println(TextFormat.escape(text));
    } else if (listed.size() < MAX_LISTED) {
      listed.add(json);
    }
  }
}
