package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.net.Call;
import dev.millrace.metadata.access.Operation;
import dev.millrace.security.Resource;

/** What a client is told that it may do, as Kafka's bit fields. */
public final class Operations {
  private Operations() {}

  public static int onGroup(Broker broker, Call call, String group) {
    return broker.authorizer().operations(call.principal(), Resource.group(group));
  }

  static int onTopic(Broker broker, Call call, String topic) {
    return broker.authorizer().operations(call.principal(), Resource.topic(topic));
  }

  static int onCluster(Broker broker, Call call) {
    int operations = broker.authorizer().operations(call.principal(), Resource.CLUSTER);
    return (operations & Operation.DESCRIBE.bit()) == 0 ? 0 : operations;
  }
}
