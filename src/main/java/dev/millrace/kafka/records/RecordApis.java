package dev.millrace.kafka.records;

import static org.apache.kafka.common.message.ApiMessageType.DELETE_RECORDS;
import static org.apache.kafka.common.message.ApiMessageType.FETCH;
import static org.apache.kafka.common.message.ApiMessageType.LIST_OFFSETS;
import static org.apache.kafka.common.message.ApiMessageType.OFFSET_FOR_LEADER_EPOCH;
import static org.apache.kafka.common.message.ApiMessageType.PRODUCE;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;

/** Registers this package's handlers. */
public final class RecordApis {
  private RecordApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    // From version 0, without which librdkafka before 2.11 stops compressing.
    table.addRaw(PRODUCE, 0, new ProduceApi(broker)::handle);
    table.addRaw(FETCH, FetchApi.FIRST_VERSION, new FetchApi(broker)::handle);
    table.add(LIST_OFFSETS, ListOffsetsRequestData.class, new ListOffsetsApi(broker));
    table.add(
        OFFSET_FOR_LEADER_EPOCH,
        OffsetForLeaderEpochRequestData.class,
        new OffsetForLeaderEpochApi(broker));
    table.add(DELETE_RECORDS, DeleteRecordsRequestData.class, new DeleteRecordsApi(broker));
  }
}
