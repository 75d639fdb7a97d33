package dev.millrace.cli.consume;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.client.internal.common.ClientErrors;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;

/**
 * The topic that {@code consume} reads. Its metadata is polled here, because a consumer does not
 * notice that a topic was deleted.
 */
final class ConsumedTopic implements AutoCloseable {
  /** A classic group admits only a member that has an assignor in common with the others. */
  private static final List<Class<?>> ASSIGNORS =
      List.of(
          RangeAssignor.class,
          RoundRobinAssignor.class,
          StickyAssignor.class,
          CooperativeStickyAssignor.class);

  private final Admin admin;
  private TopicDescription topic;
  private boolean reachable = true;

  ConsumedTopic(ServerOptions server, String name) {
    admin = server.admin();
    try {
      topic = new TopicAdmin(admin).find(name);
    } catch (RuntimeException failure) {
      admin.close(Duration.ZERO);
      throw isUnknown(failure)
          ? new CommandException(
              "There is no topic " + name + "; 'millrace topic list' shows them all")
          : failure;
    }
  }

  String name() {
    return topic.name();
  }

  List<TopicPartition> partitions() {
    return TopicAdmin.partitions(topic);
  }

  /** Picks up new partitions, and throws if the topic was deleted or created anew. */
  void refresh(Duration timeout) {
    try {
      TopicDescription current = new TopicAdmin(admin).find(name(), timeout);
      if (current.topicId().equals(topic.topicId())) {
        topic = current;
        return;
      }
    } catch (MillraceException failure) {
      if (!isUnknown(failure)) {
        throw failure;
      }
    }
    throw new CommandException("The topic " + name() + " was deleted while it was read");
  }

  /** Returns whether the state changed. */
  boolean setReachable(boolean current) {
    boolean changed = reachable != current;
    reachable = current;
    return changed;
  }

  /**
   * The consumer properties for joining a group: the consumer protocol, unless the group's members
   * use the classic one.
   */
  Map<String, Object> groupProperties(String group) {
    return hasClassicMembers(group)
        ? Map.of(
            "group.id",
            group,
            "group.protocol",
            "classic",
            "partition.assignment.strategy",
            ASSIGNORS)
        : Map.of("group.id", group, "group.protocol", "consumer");
  }

  private boolean hasClassicMembers(String group) {
    try {
      return ClientErrors.join(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
          .anyMatch(found -> found.type() == GroupType.CLASSIC && !found.members().isEmpty());
    } catch (MillraceException unknown) {
      if (unknown.getCause() instanceof IllegalArgumentException) {
        throw new CommandException(
            "The members of group " + group + " are not consumers; choose another");
      }
      return false; // Usually the group is new. Joining reports any other problem.
    }
  }

  private static boolean isUnknown(RuntimeException failure) {
    return ClientErrors.translate(failure).code() == Code.UNKNOWN_TOPIC;
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
