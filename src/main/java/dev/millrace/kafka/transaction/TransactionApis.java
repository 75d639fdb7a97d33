package dev.millrace.kafka.transaction;

import static dev.millrace.kafka.protocol.ApiType.ADD_OFFSETS_TO_TXN;
import static dev.millrace.kafka.protocol.ApiType.ADD_PARTITIONS_TO_TXN;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_PRODUCERS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_TRANSACTIONS;
import static dev.millrace.kafka.protocol.ApiType.END_TXN;
import static dev.millrace.kafka.protocol.ApiType.INIT_PRODUCER_ID;
import static dev.millrace.kafka.protocol.ApiType.LIST_TRANSACTIONS;
import static dev.millrace.kafka.protocol.ApiType.WRITE_TXN_MARKERS;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;

/** Registers this package's handlers. */
public final class TransactionApis {
  private TransactionApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    table.add(INIT_PRODUCER_ID, InitProducerIdRequestData.class, new InitProducerIdApi(broker));
    table.add(
        ADD_PARTITIONS_TO_TXN,
        AddPartitionsToTxnRequestData.class,
        new AddPartitionsToTxnApi(broker));
    table.add(ADD_OFFSETS_TO_TXN, AddOffsetsToTxnRequestData.class, new AddOffsetsToTxnApi(broker));
    table.add(END_TXN, EndTxnRequestData.class, new EndTxnApi(broker));
    table.add(WRITE_TXN_MARKERS, WriteTxnMarkersRequestData.class, new WriteTxnMarkersApi(broker));
    table.add(
        DESCRIBE_TRANSACTIONS,
        DescribeTransactionsRequestData.class,
        new DescribeTransactionsApi(broker));
    table.add(
        LIST_TRANSACTIONS, ListTransactionsRequestData.class, new ListTransactionsApi(broker));
    table.add(
        DESCRIBE_PRODUCERS, DescribeProducersRequestData.class, new DescribeProducersApi(broker));
  }
}
