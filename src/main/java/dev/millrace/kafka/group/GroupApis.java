package dev.millrace.kafka.group;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.ApiMessageType;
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
    var coordinator = new CoordinatorClient(broker);
    table.add(
        ApiMessageType.FIND_COORDINATOR,
        FindCoordinatorRequestData.class,
        new FindCoordinatorApi(broker)::find);

    var classic = new ClassicApis(coordinator);
    table.add(ApiMessageType.JOIN_GROUP, JoinGroupRequestData.class, classic::join);
    table.add(ApiMessageType.SYNC_GROUP, SyncGroupRequestData.class, classic::sync);
    table.add(ApiMessageType.HEARTBEAT, HeartbeatRequestData.class, classic::heartbeat);
    table.add(ApiMessageType.LEAVE_GROUP, LeaveGroupRequestData.class, classic::leave);

    var consumer = new ConsumerGroupApis(coordinator);
    table.add(
        ApiMessageType.CONSUMER_GROUP_HEARTBEAT,
        ConsumerGroupHeartbeatRequestData.class,
        consumer::heartbeat);
    table.add(
        ApiMessageType.CONSUMER_GROUP_DESCRIBE,
        ConsumerGroupDescribeRequestData.class,
        consumer::describe);

    var changes = new OffsetChangeApis(coordinator);
    table.add(ApiMessageType.OFFSET_COMMIT, OffsetCommitRequestData.class, changes::commit);
    table.add(ApiMessageType.OFFSET_DELETE, OffsetDeleteRequestData.class, changes::delete);
    table.add(
        ApiMessageType.OFFSET_FETCH,
        OffsetFetchRequestData.class,
        new OffsetFetchApi(coordinator)::fetch);

    table.add(
        ApiMessageType.TXN_OFFSET_COMMIT,
        TxnOffsetCommitRequestData.class,
        new TxnOffsetCommitApi(coordinator)::commit);

    var admin = new GroupAdminApis(coordinator);
    table.add(ApiMessageType.LIST_GROUPS, ListGroupsRequestData.class, admin::list);
    table.add(ApiMessageType.DESCRIBE_GROUPS, DescribeGroupsRequestData.class, admin::describe);
    table.add(ApiMessageType.DELETE_GROUPS, DeleteGroupsRequestData.class, admin::delete);
  }
}
