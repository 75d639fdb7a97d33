package dev.millrace.kafka.protocol;

import dev.millrace.broker.Broker;
import dev.millrace.metadata.access.Operation;
import dev.millrace.security.Resource;

/** The operations that a client may perform on a resource, as Kafka's bit fields. */
public final class AuthorizedOperations {
  private AuthorizedOperations() {}

  public static int onGroup(Broker broker, RequestContext context, String group) {
    return broker.authorizer().authorizedOperations(context.principal(), Resource.group(group));
  }

  public static int onTopic(Broker broker, RequestContext context, String topic) {
    return broker.authorizer().authorizedOperations(context.principal(), Resource.topic(topic));
  }

  public static int onCluster(Broker broker, RequestContext context) {
    int operations =
        broker.authorizer().authorizedOperations(context.principal(), Resource.CLUSTER);
    return (operations & Operation.DESCRIBE.bit()) == 0 ? 0 : operations;
  }
}
