package dev.millrace.cli.quota;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Table;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.metadata.quota.QuotaEntity;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaAlteration.Op;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description = "Limit how fast users and client ids may write and read.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      QuotaCommand.ListQuotas.class,
      QuotaCommand.SetQuota.class,
      QuotaCommand.Remove.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace quota set --each-user --write 10000000 --read 50000000",
      "  millrace quota list",
      "  millrace quota remove --each-user"
    })
public final class QuotaCommand {
  @Command(
      name = "list",
      description = "List the quotas that have been set. Those in config files are not shown.",
      footerHeading = "%nExamples:%n",
      footer = "  millrace quota list")
  static final class ListQuotas extends AdminCommand {
    @Override
    protected void run(Admin admin) {
      List<QuotaRow> rows =
          quotas(admin).entrySet().stream()
              .map(each -> QuotaRow.of(each.getKey(), each.getValue()))
              .sorted(Comparator.comparing(QuotaRow::entity, QuotaEntity.ORDER))
              .toList();
      var table = new Table("FOR", "WRITE BYTES/S", "READ BYTES/S");
      rows.forEach(
          row ->
              table.row(
                  row.entity().toString(), row.writeBytesPerSecond(), row.readBytesPerSecond()));
      output.result(rows, table);
    }
  }

  @Command(
      name = "set",
      description = "Set a quota, which applies on each node, also to open connections.",
      footerHeading = "%nExamples:%n",
      footer = {
        "  millrace quota set --for-user ann --write 1000000",
        "  millrace quota set --for-user ann --each-client --read 5000000"
      })
  static final class SetQuota extends AdminCommand {
    @Mixin private QuotaTarget target = new QuotaTarget();

    @Option(names = "--write", paramLabel = "BYTES", description = "Bytes written a second.")
    private @Nullable Long write;

    @Option(names = "--read", paramLabel = "BYTES", description = "Bytes read a second.")
    private @Nullable Long read;

    private final List<Op> changes = new ArrayList<>();

    @Override
    protected void validate() {
      target.entity();
      add("--write", QuotaRow.WRITE_RATE, write);
      add("--read", QuotaRow.READ_RATE, read);
      if (changes.isEmpty()) {
        throw CommandException.usage("Give --write, --read or both");
      }
    }

    private void add(String option, String key, @Nullable Long rate) {
      requirePositive(option, rate);
      if (rate != null) {
        changes.add(new Op(key, rate.doubleValue()));
      }
    }

    @Override
    protected void run(Admin admin) {
      QuotaRow row = alter(admin, target.entity(), changes);
      output.done(row, "Set the quota for " + row.entity() + ".");
    }
  }

  @Command(
      name = "remove",
      description = "Remove a quota, so that a default or the config file applies again.",
      footerHeading = "%nExamples:%n",
      footer = {
        "  millrace quota remove --for-user ann",
        "  millrace quota remove --for-client loader --write"
      })
  static final class Remove extends AdminCommand {
    @Mixin private QuotaTarget target = new QuotaTarget();

    @Option(names = "--write", description = "Only the rate for writing.")
    private boolean write;

    @Option(names = "--read", description = "Only the rate for reading.")
    private boolean read;

    @Override
    protected void validate() {
      target.entity();
    }

    @Override
    protected void run(Admin admin) {
      ClientQuotaEntity entity = target.entity();
      List<Op> changes =
          quotas(admin).getOrDefault(entity, Map.of()).keySet().stream()
              .filter(key -> write == read || key.equals(QuotaRow.WRITE_RATE) == write)
              .map(key -> new Op(key, null))
              .toList();
      if (changes.isEmpty()) {
        throw new CommandException("There is no such quota; 'millrace quota list' shows them");
      }
      QuotaRow row = alter(admin, entity, changes);
      output.done(row, "Removed the quota for " + row.entity() + ".");
    }
  }

  /** Returns the entity's quota after the changes. */
  private static QuotaRow alter(Admin admin, ClientQuotaEntity entity, List<Op> changes) {
    // Read first, since the node that is asked next may not have the change yet.
    var rates = new HashMap<>(quotas(admin).getOrDefault(entity, Map.of()));
    ClientErrors.join(
        admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, changes))).all());
    changes.forEach(change -> rates.put(change.key(), change.value()));
    return QuotaRow.of(entity, rates);
  }

  private static Map<ClientQuotaEntity, Map<String, Double>> quotas(Admin admin) {
    return ClientErrors.join(admin.describeClientQuotas(ClientQuotaFilter.all()).entities());
  }
}
