package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Table;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "elect",
    description =
        "Gives partitions back to their preferred leaders, or forces a leader on one that has none.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace cluster elect",
      "  millrace cluster elect orders --partition 0 --unclean"
    })
final class ElectLeaders extends AdminCommand {
  /** {@code error} is null unless the election was needed and failed. */
  public record ElectionResult(
      String topic, int partition, boolean elected, @Nullable String error) {}

  @Parameters(paramLabel = "TOPIC", arity = "0..1", description = "Default: all that need it.")
  private @Nullable String name;

  @Option(
      names = "--partition",
      paramLabel = "N",
      split = ",",
      description = "Default: all of the topic's.")
  private List<Integer> partitionNumbers = new ArrayList<>();

  @Option(
      names = "--unclean",
      description =
          "Elect a replica that is behind. Records that only the missing ones hold are lost.")
  private boolean unclean;

  @Override
  protected void validate() {
    if (name == null && (unclean || !partitionNumbers.isEmpty())) {
      throw CommandException.usage((unclean ? "--unclean" : "--partition") + " needs a topic");
    }
  }

  @Override
  protected void run(Admin admin) {
    Set<TopicPartition> chosen =
        name == null
            ? null
            : Set.copyOf(TopicAdmin.partitions(new TopicAdmin(admin).find(name), partitionNumbers));
    Map<TopicPartition, Optional<Throwable>> results = new TreeMap<>(TopicAdmin.IN_ORDER);
    results.putAll(
        ClientErrors.join(
            admin
                .electLeaders(unclean ? ElectionType.UNCLEAN : ElectionType.PREFERRED, chosen)
                .partitions()));
    List<ElectionResult> outcomes = new ArrayList<>();
    var table = new Table("TOPIC", "PARTITION", "RESULT");
    results.forEach(
        (each, failure) -> {
          String error =
              failure
                  .filter(e -> !(e instanceof ElectionNotNeededException))
                  .map(Throwable::getMessage)
                  .orElse(null);
          outcomes.add(
              new ElectionResult(each.topic(), each.partition(), failure.isEmpty(), error));
          table.row(
              each.topic(),
              each.partition(),
              failure.isEmpty() ? "elected" : Objects.requireNonNullElse(error, "not needed"));
        });
    if (outcomes.isEmpty()) {
      output.done(outcomes, "Every partition has its preferred leader.");
    } else {
      output.result(outcomes, table);
    }
    long failed = outcomes.stream().filter(each -> each.error() != null).count();
    if (failed > 0) {
      throw new CommandException(
          "The election failed for " + TextFormat.count(failed, "partition"));
    }
  }
}
