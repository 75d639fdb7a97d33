package dev.millrace.kafka.conformance;

import static dev.millrace.testing.RawClient.creatable;
import static dev.millrace.testing.RawClient.creation;
import static dev.millrace.testing.RawClient.newName;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;

/** Creating, growing and deleting topics. */
final class TopicCases extends Cases {
  TopicCases() {
    creating();
    growing();
    deleting();
  }

  private void creating() {
    for (String name : List.of("", ".", "..", "a b", "é", "x".repeat(250))) {
      create("named '" + name.substring(0, Math.min(name.length(), 5)) + "'", t -> t.setName(name));
    }
    create("with the longest name", t -> t.setName(t.name() + "x".repeat(249 - t.name().length())));
    for (int count : new int[] {-2, -1, 0, Integer.MAX_VALUE}) {
      create("with " + count + " partitions", t -> t.setNumPartitions(count));
    }
    for (short count : new short[] {-2, 0, 1, 2}) {
      create("with " + count + " replicas", t -> t.setReplicationFactor(count));
    }
    create("assigned", t -> assign(assign(t, 1, 1), 0, 1));
    create("assigned and counted", t -> assign(t, 0, 1).setNumPartitions(1));
    create("assigned from partition 1", t -> assign(t, 1, 1));
    create("assigned a partition twice", t -> assign(assign(t, 0, 1), 0, 1));
    create("assigned to an unknown node", t -> assign(t, 0, 9));
    create("assigned to a node twice", t -> assign(t, 0, 1, 1));
    create("assigned to no node", t -> assign(t, 0));
    add("create an existing topic", c -> create(c, creation(creatable(c.topic(1).name(), 1))));
    add(
        "create twice at once",
        c -> create(c, creation(creatable("twice", 1), creatable("twice", 2))));
    add(
        "create with '_' for '.'",
        c ->
            create(
                c, creation(creatable(c.create(newName() + ".", 1).name().replace('.', '_'), 1))));
    add(
        "create, only validating",
        c ->
            create(c, creation(creatable("missing", 2)).setValidateOnly(true))
                + error(c.offsetAt(MISSING, 0, -1).errorCode()));
  }

  private void growing() {
    for (int count : new int[] {-1, 1, 2, 3}) {
      grow("from 2 to " + count, t -> t.setCount(count));
    }
    grow("an unknown topic", t -> t.setName("missing"));
    grow("assigned", t -> t.setAssignments(List.of(onNode(1))));
    grow("with an empty assignment", t -> t.setAssignments(List.of()));
    grow("with too many assigned", t -> t.setAssignments(List.of(onNode(1), onNode(1))));
    grow("onto an unknown node", t -> t.setAssignments(List.of(onNode(9))));
    add(
        "grow twice at once",
        client -> {
          var topic =
              new CreatePartitionsTopic()
                  .setName(client.topic(1).name())
                  .setCount(2)
                  .setAssignments(null);
          return grow(client, topic, topic.duplicate());
        });
  }

  private void deleting() {
    delete("by name", t -> List.of(byName(t.name())));
    delete("by id", t -> List.of(byId(t.id())));
    delete("an unknown name", t -> List.of(byName("missing")));
    delete("an illegal name", t -> List.of(byName("a b")));
    delete("an unknown id", t -> List.of(byId(MISSING.id())));
    delete("two unknown ids", t -> List.of(byId(MISSING.id()), byId(new Uuid(8, 8))));
    delete("with neither name nor id", t -> List.of(byName(null)));
    delete("with both name and id", t -> List.of(byName(t.name()).setTopicId(t.id())));
    delete("a name twice", t -> List.of(byName(t.name()), byName(t.name())));
    delete("an id twice", t -> List.of(byId(t.id()), byId(t.id())));
    add(
        "delete once by name and once by id",
        client -> {
          Named topic = client.topic(1);
          var request =
              new DeleteTopicsRequestData()
                  .setTimeoutMs(10_000)
                  .setTopics(List.of(byName(topic.name()), byId(topic.id())));
          return each(
              client.wire().call(DeleteTopicsResponseData.class, request).responses(),
              result -> error(result.errorCode()));
        });
  }

  private void create(String name, Consumer<CreatableTopic> change) {
    add(
        "create " + name,
        client -> {
          var topic = creatable(newName(), -1);
          change.accept(topic);
          return create(client, creation(topic));
        });
  }

  private static String create(RawClient client, CreateTopicsRequestData request) {
    return each(
        client.wire().call(CreateTopicsResponseData.class, request).topics(),
        topic ->
            error(topic.errorCode())
                + " "
                + topic.numPartitions()
                + "x"
                + topic.replicationFactor());
  }

  private static CreatableTopic assign(CreatableTopic topic, int partition, Integer... nodes) {
    topic
        .assignments()
        .add(
            new CreatableReplicaAssignment()
                .setPartitionIndex(partition)
                .setBrokerIds(List.of(nodes)));
    return topic;
  }

  private void grow(String name, Consumer<CreatePartitionsTopic> change) {
    add(
        "grow " + name,
        client -> {
          var topic = new CreatePartitionsTopic().setName(client.topic(2).name());
          change.accept(topic.setCount(3).setAssignments(null));
          return grow(client, topic);
        });
  }

  private static String grow(RawClient client, CreatePartitionsTopic... topics) {
    var request = new CreatePartitionsRequestData().setTimeoutMs(10_000);
    request.topics().addAll(List.of(topics));
    return each(
        client.wire().call(CreatePartitionsResponseData.class, request).results(),
        result -> error(result.errorCode()));
  }

  private static CreatePartitionsAssignment onNode(int node) {
    return new CreatePartitionsAssignment().setBrokerIds(List.of(node));
  }

  private void delete(String name, Function<Named, List<DeleteTopicState>> topics) {
    add(
        "delete " + name,
        client -> {
          var request =
              new DeleteTopicsRequestData()
                  .setTimeoutMs(10_000)
                  .setTopics(topics.apply(client.topic(1)));
          return sorted(
              client.wire().call(DeleteTopicsResponseData.class, request).responses(),
              result ->
                  error(result.errorCode())
                      + (result.name() == null ? "" : " named")
                      + (result.topicId().equals(Uuid.ZERO_UUID) ? "" : " with id"));
        });
  }

  private static DeleteTopicState byName(String name) {
    return new DeleteTopicState().setName(name);
  }

  private static DeleteTopicState byId(Uuid id) {
    return byName(null).setTopicId(id);
  }
}
