package dev.millrace.cli.cluster;

import picocli.CommandLine.Command;

@Command(
    name = "status",
    aliases = "describe",
    description = "Shows the nodes, what they lead, and the replicas that are behind or moving.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace cluster status",
      "  millrace cluster status --json | jq .underReplicated"
    })
final class ClusterStatus extends AbstractClusterStatus {}
