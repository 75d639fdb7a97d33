package dev.millrace.kafka.group;

import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupRequest.DeleteGroup;
import dev.millrace.group.api.GroupRequest.DescribeGroup;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Detail;
import dev.millrace.kafka.protocol.AuthorizedOperations;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;

/** ListGroups, DescribeGroups and DeleteGroups. */
record GroupAdminApis(CoordinatorClient coordinator) {
  private static final int DESCRIBE_WITH_NOT_FOUND = 6;

  Future<ListGroupsResponseData> list(RequestContext context, ListGroupsRequestData request) {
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
                            .map(GroupAdminApis::listed)
                            .filter(
                                group ->
                                    states.test(group.groupState())
                                        && types.test(group.groupType()))
                            .toList()))
        .otherwise(failure -> new ListGroupsResponseData().setErrorCode(KafkaTypes.code(failure)));
  }

  Future<DescribeGroupsResponseData> describe(
      RequestContext context, DescribeGroupsRequestData request) {
    var response = new DescribeGroupsResponseData();
    var outcomes = new ResponseParts();
    for (String groupId : new LinkedHashSet<>(request.groups())) {
      var result = new DescribedGroup().setGroupId(groupId);
      response.groups().add(result);
      if (request.includeAuthorizedOperations()) {
        result.setAuthorizedOperations(
            AuthorizedOperations.onGroup(coordinator.broker(), context, groupId));
      }
      outcomes.add(
          () ->
              coordinator
                  .send(context, new DescribeGroup(groupId))
                  .map(group -> fillIn(result, group)),
          described -> {
            if (described.failed()) {
              explain(result, described.cause(), context);
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  Future<DeleteGroupsResponseData> delete(RequestContext context, DeleteGroupsRequestData request) {
    var response = new DeleteGroupsResponseData();
    var outcomes = new ResponseParts();
    for (String groupId : new LinkedHashSet<>(request.groupsNames())) {
      var result = new DeletableGroupResult().setGroupId(groupId);
      response.results().add(result);
      outcomes.add(
          () -> coordinator.send(context, new DeleteGroup(groupId)),
          deleted ->
              result
                  .setErrorCode(KafkaTypes.code(deleted.cause()))
                  .setErrorMessage(KafkaTypes.message(deleted.cause())));
    }
    return outcomes.whenComplete(response);
  }

  /** In the form that Kafka gives it, which scripts may rely on. */
  static String hostOf(MemberDescription member) {
    return "/" + member.clientHost();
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

  private static DescribedGroup fillIn(DescribedGroup result, GroupDescription group) {
    if (group.protocol() != GroupProtocol.CLASSIC) {
      throw new BrokerException(
          ErrorCode.GROUP_ID_NOT_FOUND, "Group " + group.groupId() + " is not a classic group.");
    }
    return result
        .setGroupState(group.state().label())
        .setProtocolType(group.protocolType())
        .setProtocolData(group.assignor())
        .setMembers(group.members().stream().map(GroupAdminApis::member).toList());
  }

  private static DescribedGroupMember member(MemberDescription member) {
    var detail = (Detail.Classic) member.detail();
    return new DescribedGroupMember()
        .setMemberId(member.id())
        .setGroupInstanceId(member.name())
        .setClientId(member.clientId())
        .setClientHost(hostOf(member))
        .setMemberMetadata(detail.metadata().array())
        .setMemberAssignment(detail.assignment().array());
  }

  /** Older versions show a missing group as dead, with no error. */
  private static void explain(DescribedGroup result, Throwable failure, RequestContext context) {
    boolean missing = BrokerException.of(failure).code() == ErrorCode.GROUP_ID_NOT_FOUND;
    if (missing) {
      result.setGroupState("Dead");
    }
    if (context.version() >= DESCRIBE_WITH_NOT_FOUND) {
      result.setErrorCode(KafkaTypes.code(failure)).setErrorMessage(KafkaTypes.message(failure));
    } else if (!missing) {
      result.setErrorCode(KafkaTypes.code(failure));
    }
  }
}
