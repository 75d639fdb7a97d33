package dev.millrace.cli.cluster;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.client.internal.common.ClientErrors;
import io.vertx.core.json.JsonObject;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "remove",
    description = "Moves a node's replicas to the others, and then takes it out of the cluster.",
    footerHeading = "%nExamples:%n",
    footer = "  millrace cluster remove 3")
final class RemoveNode extends AdminCommand {
  @Parameters(paramLabel = "NODE", description = "Its number.")
  private int node;

  @Override
  protected void run(Admin admin) {
    ClientErrors.join(admin.unregisterBroker(node).all());
    output.done(
        new JsonObject().put("node", node).put("leaving", true),
        "Node " + node + " is leaving, and exits once 'millrace cluster' no longer shows it.");
  }
}
