package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupSummary;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;

/** ListGroups: the groups that this node coordinates. */
record ListGroupsApi(LocalCoordinator coordinator)
    implements ApiTable.Handler<ListGroupsRequestData> {
  @Override
  public Future<ListGroupsResponseData> handle(
      RequestContext context, ListGroupsRequestData request) {
    Predicate<String> states = anyOf(request.statesFilter());
    Predicate<String> types = anyOf(request.typesFilter());
    return coordinator
        .broker()
        .groups()
        .listLocal(context.principal())
        .map(
            groups ->
                new ListGroupsResponseData()
                    .setGroups(
                        groups.stream()
                            .map(ListGroupsApi::listed)
                            .filter(
                                group ->
                                    states.test(group.groupState())
                                        && types.test(group.groupType()))
                            .toList()))
        .otherwise(failure -> new ListGroupsResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  private static Predicate<String> anyOf(List<String> filter) {
    Set<String> wanted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    filter.forEach(name -> wanted.add(name.trim()));
    return name -> wanted.isEmpty() || wanted.contains(name);
  }

  private static ListedGroup listed(GroupSummary group) {
    return new ListedGroup()
        .setGroupId(group.groupId())
        .setProtocolType(group.protocolType())
        .setGroupState(group.state().label())
        .setGroupType(group.protocol().label());
  }
}
