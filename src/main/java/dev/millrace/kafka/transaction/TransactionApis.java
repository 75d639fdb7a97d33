package dev.millrace.kafka.transaction;

import static org.apache.kafka.common.message.ApiMessageType.ADD_OFFSETS_TO_TXN;
import static org.apache.kafka.common.message.ApiMessageType.ADD_PARTITIONS_TO_TXN;
import static org.apache.kafka.common.message.ApiMessageType.DESCRIBE_TRANSACTIONS;
import static org.apache.kafka.common.message.ApiMessageType.END_TXN;
import static org.apache.kafka.common.message.ApiMessageType.LIST_TRANSACTIONS;
import static org.apache.kafka.common.message.ApiMessageType.WRITE_TXN_MARKERS;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;

/** Registers this package's handlers. */
public final class TransactionApis {
  private TransactionApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    var steps = new StepApis(broker);
    table.add(ADD_PARTITIONS_TO_TXN, AddPartitionsToTxnRequestData.class, steps::addPartitions);
    table.add(ADD_OFFSETS_TO_TXN, AddOffsetsToTxnRequestData.class, steps::addOffsets);
    table.add(END_TXN, EndTxnRequestData.class, steps::end);

    var tool = new ToolApis(broker);
    table.add(WRITE_TXN_MARKERS, WriteTxnMarkersRequestData.class, tool::writeMarkers);
    table.add(DESCRIBE_TRANSACTIONS, DescribeTransactionsRequestData.class, tool::describe);
    table.add(LIST_TRANSACTIONS, ListTransactionsRequestData.class, tool::list);
  }
}
