package dev.millrace.cli.records;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.ServerOptions;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;

/** The topic that {@code consume} reads. A consumer alone would not notice that it is gone. */
final class Source implements AutoCloseable {
  private final Admin admin;
  private TopicDescription topic;
  private boolean reachable = true;

  Source(ServerOptions server, String name) {
    admin = server.admin();
    try {
      TopicDescription found = Topics.find(admin, name, server.options().getTimeout());
      if (found == null) {
        throw new Failure("There is no topic " + name + "; 'millrace topic list' shows them all");
      }
      topic = found;
    } catch (RuntimeException failure) {
      admin.close(Duration.ZERO);
      throw failure;
    }
  }

  String name() {
    return topic.name();
  }

  List<TopicPartition> partitions() {
    return topic.partitions().stream()
        .map(each -> new TopicPartition(name(), each.partition()))
        .toList();
  }

  /** Learns of new partitions, and fails if the topic is no longer the same. */
  void check(Duration timeout) {
    TopicDescription now = Topics.find(admin, name(), timeout);
    if (now == null || !now.topicId().equals(topic.topicId())) {
      throw new Failure("The topic " + name() + " was deleted while it was read");
    }
    topic = now;
  }

  /** Returns whether that is news. */
  boolean setReachable(boolean now) {
    boolean changed = reachable != now;
    reachable = now;
    return changed;
  }

  /** The newer protocol, unless the group's members speak the classic one. */
  String protocolOf(String group) {
    try {
      ConsumerGroupDescription found =
          Topics.await(admin.describeConsumerGroups(List.of(group)).all()).get(group);
      return found != null && found.type() == GroupType.CLASSIC && !found.members().isEmpty()
          ? "classic"
          : "consumer";
    } catch (ApiException unknown) {
      return "consumer"; // If more is wrong than that the group is new, joining says so.
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
