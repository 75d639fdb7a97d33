package dev.millrace.kafka.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.Broker;
import dev.millrace.broker.group.GroupCoordinatorClient;
import dev.millrace.group.api.ClientInfo;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.MemberIdAndEpoch;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the group handlers share: identifies the caller, and sends requests to this node's
 * coordinator.
 */
record LocalCoordinator(Broker broker) {
  Metadata metadata(RequestContext context) {
    return broker.topics().metadata(context.principal());
  }

  /** The metadata with only the topics whose offsets the caller may change. */
  Metadata readableMetadata(RequestContext context) {
    return broker.topics().metadata(context.principal(), Operation.READ);
  }

  /** The code for a topic that was not found: {@code usual}, unless authorization hid the topic. */
  static short missingTopicCode(boolean isHidden, @Nullable ErrorCode usual) {
    ErrorCode code = isHidden ? ErrorCode.TOPIC_AUTHORIZATION_FAILED : usual;
    return code == null ? KafkaTypes.NO_ERROR : code.number();
  }

  ClientInfo clientInfo(RequestContext context) {
    return new ClientInfo(context.clientId(), context.client().host());
  }

  MemberIdAndEpoch claim(
      RequestContext context, @Nullable String memberId, @Nullable String instanceId, int epoch) {
    return new MemberIdAndEpoch(
        requireNonNullElse(memberId, ""), instanceId, epoch, connectionOf(context));
  }

  <R> Future<R> send(RequestContext context, GroupRequest<R> request) {
    return broker.groups().callLocal(context.principal(), request);
  }

  /** For a request with a member id. The coordinator is notified when the connection closes. */
  <R> Future<R> sendAsMember(RequestContext context, GroupRequest<R> request) {
    Future<R> response = send(context, request);
    context.client().onClose(new DisconnectNotifier(broker.groups(), connectionOf(context)));
    return response;
  }

  /** Whether the failure is about the coordinator, and not about the request. */
  static boolean isUnavailable(Throwable failure) {
    ErrorCode code = BrokerException.of(failure).code();
    return code == ErrorCode.NOT_COORDINATOR
        || code == ErrorCode.COORDINATOR_NOT_AVAILABLE
        || code == ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
  }

  /** The failure's code, or {@code instead} if this API's clients do not expect that code. */
  static short codeReplacing(Throwable failure, ErrorCode unexpected, short instead) {
    return BrokerException.of(failure).code() == unexpected ? instead : KafkaTypes.code(failure);
  }

  /** Partition numbers by topic, in the order given. */
  static Map<UUID, List<Integer>> byTopic(Collection<PartitionId> partitions) {
    Map<UUID, List<Integer>> byTopic = new LinkedHashMap<>();
    partitions.forEach(
        each -> byTopic.computeIfAbsent(each.topicId(), id -> new ArrayList<>()).add(each.index()));
    return byTopic;
  }

  private ConnectionId connectionOf(RequestContext context) {
    return broker.groups().connection(context.client().connectionId());
  }

  private record DisconnectNotifier(GroupCoordinatorClient groups, ConnectionId connection)
      implements ClientSession.CloseHook {
    @Override
    public void onClosed(boolean byClient) {
      groups.disconnected(connection, byClient);
    }
  }
}
