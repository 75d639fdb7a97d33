package dev.millrace.kafka.group;

import static dev.millrace.kafka.protocol.ApiType.CONSUMER_GROUP_DESCRIBE;
import static dev.millrace.kafka.protocol.ApiType.CONSUMER_GROUP_HEARTBEAT;
import static dev.millrace.kafka.protocol.ApiType.DELETE_GROUPS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_GROUPS;
import static dev.millrace.kafka.protocol.ApiType.FIND_COORDINATOR;
import static dev.millrace.kafka.protocol.ApiType.HEARTBEAT;
import static dev.millrace.kafka.protocol.ApiType.JOIN_GROUP;
import static dev.millrace.kafka.protocol.ApiType.LEAVE_GROUP;
import static dev.millrace.kafka.protocol.ApiType.LIST_GROUPS;
import static dev.millrace.kafka.protocol.ApiType.OFFSET_COMMIT;
import static dev.millrace.kafka.protocol.ApiType.OFFSET_DELETE;
import static dev.millrace.kafka.protocol.ApiType.OFFSET_FETCH;
import static dev.millrace.kafka.protocol.ApiType.SYNC_GROUP;
import static dev.millrace.kafka.protocol.ApiType.TXN_OFFSET_COMMIT;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;

/** Registers this package's handlers. */
public final class GroupApis {
  private GroupApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    var coordinator = new LocalCoordinator(broker);
    table.add(FIND_COORDINATOR, FindCoordinatorRequestData.class, new FindCoordinatorApi(broker));
    table.add(JOIN_GROUP, JoinGroupRequestData.class, new JoinGroupApi(coordinator));
    table.add(SYNC_GROUP, SyncGroupRequestData.class, new SyncGroupApi(coordinator));
    table.add(HEARTBEAT, HeartbeatRequestData.class, new HeartbeatApi(coordinator));
    table.add(LEAVE_GROUP, LeaveGroupRequestData.class, new LeaveGroupApi(coordinator));
    table.add(
        CONSUMER_GROUP_HEARTBEAT,
        ConsumerGroupHeartbeatRequestData.class,
        new ConsumerGroupHeartbeatApi(coordinator));
    table.add(
        CONSUMER_GROUP_DESCRIBE,
        ConsumerGroupDescribeRequestData.class,
        new ConsumerGroupDescribeApi(coordinator));
    table.add(OFFSET_COMMIT, OffsetCommitRequestData.class, new OffsetCommitApi(coordinator));
    table.add(OFFSET_DELETE, OffsetDeleteRequestData.class, new OffsetDeleteApi(coordinator));
    table.add(OFFSET_FETCH, OffsetFetchRequestData.class, new OffsetFetchApi(coordinator));
    table.add(
        TXN_OFFSET_COMMIT, TxnOffsetCommitRequestData.class, new TxnOffsetCommitApi(coordinator));
    table.add(LIST_GROUPS, ListGroupsRequestData.class, new ListGroupsApi(coordinator));
    table.add(DESCRIBE_GROUPS, DescribeGroupsRequestData.class, new DescribeGroupsApi(coordinator));
    table.add(DELETE_GROUPS, DeleteGroupsRequestData.class, new DeleteGroupsApi(coordinator));
  }
}
