package dev.millrace.cli.cluster;

import picocli.CommandLine.Command;

/** The parent of the cluster commands. Without a subcommand, it runs {@code cluster status}. */
@Command(
    name = "cluster",
    description = "Shows the nodes, moves and balances replicas, elects leaders and removes nodes.",
    subcommands = {
      ClusterStatus.class,
      ReassignPartitions.class,
      BalanceCluster.class,
      ElectLeaders.class,
      RemoveNode.class
    },
    synopsisSubcommandLabel = "[COMMAND]",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace cluster",
      "  millrace cluster move orders --to 1,2,4 --wait",
      "  millrace cluster balance --dry-run",
      "  millrace cluster remove 3"
    })
public final class ClusterCommand extends AbstractClusterStatus {}
