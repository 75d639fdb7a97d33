package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Groups;
import dev.millrace.group.api.Caller;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.Client;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** What every group call does: says who is calling, and asks this node's coordinator. */
record Gateway(Broker broker) {
  Metadata metadata(Call call) {
    return broker.topics().metadata(call.principal());
  }

  /** With only the topics whose offsets the caller may change. */
  Metadata readable(Call call) {
    return broker.topics().metadata(call.principal(), Operation.READ);
  }

  /** The code for a topic that was not found: {@code usual}, unless it was out of sight. */
  static short missing(boolean isHidden, Errors usual) {
    return (isHidden ? Errors.TOPIC_AUTHORIZATION_FAILED : usual).code();
  }

  Caller caller(Call call) {
    return new Caller(call.clientId(), call.client().host());
  }

  Claim claim(Call call, @Nullable String memberId, @Nullable String instanceId, int epoch) {
    return new Claim(requireNonNullElse(memberId, ""), instanceId, epoch, connectionOf(call));
  }

  <R> Future<R> ask(Call call, GroupRequest<R> request) {
    return broker.groups().askHere(call.principal(), request);
  }

  /** For a request with a claim. The coordinator will hear when its connection closes. */
  <R> Future<R> askAsMember(Call call, GroupRequest<R> request) {
    Future<R> answer = ask(call, request);
    call.client().onClose(new Farewell(broker.groups(), connectionOf(call)));
    return answer;
  }

  /** Whether the failure is about the coordinator, and not about what was asked of it. */
  static boolean isUnavailable(Throwable failure) {
    ErrorCode code = Refusal.of(failure).code();
    return code == ErrorCode.NOT_COORDINATOR
        || code == ErrorCode.COORDINATOR_NOT_AVAILABLE
        || code == ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
  }

  /** The failure's code, or {@code instead} if it is one that this call's clients do not expect. */
  static short codeReplacing(Throwable failure, ErrorCode unexpected, Errors instead) {
    return Refusal.of(failure).code() == unexpected ? instead.code() : KafkaTypes.code(failure);
  }

  /** Partition numbers by topic, in the order given. */
  static Map<UUID, List<Integer>> byTopic(Collection<PartitionId> partitions) {
    Map<UUID, List<Integer>> byTopic = new LinkedHashMap<>();
    partitions.forEach(
        each -> byTopic.computeIfAbsent(each.topicId(), id -> new ArrayList<>()).add(each.index()));
    return byTopic;
  }

  private ConnectionId connectionOf(Call call) {
    return broker.groups().connection(call.client().connectionId());
  }

  private record Farewell(Groups groups, ConnectionId connection) implements Client.CloseHook {
    @Override
    public void onClosed(boolean byClient) {
      groups.disconnected(connection, byClient);
    }
  }
}
