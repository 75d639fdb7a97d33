package dev.millrace.kafka.records;

import static dev.millrace.kafka.protocol.ApiType.DELETE_RECORDS;
import static dev.millrace.kafka.protocol.ApiType.FETCH;
import static dev.millrace.kafka.protocol.ApiType.LIST_OFFSETS;
import static dev.millrace.kafka.protocol.ApiType.OFFSET_FOR_LEADER_EPOCH;
import static dev.millrace.kafka.protocol.ApiType.PRODUCE;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;

/** Registers this package's handlers. */
public final class RecordApis {
  private RecordApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    table.addRaw(PRODUCE, new ProduceApi(broker)::handle);
    table.addRaw(FETCH, new FetchApi(broker)::handle);
    table.add(LIST_OFFSETS, ListOffsetsRequestData.class, new ListOffsetsApi(broker));
    table.add(
        OFFSET_FOR_LEADER_EPOCH,
        OffsetForLeaderEpochRequestData.class,
        new OffsetForLeaderEpochApi(broker));
    table.add(DELETE_RECORDS, DeleteRecordsRequestData.class, new DeleteRecordsApi(broker));
  }
}
