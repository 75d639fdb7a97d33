package dev.millrace.kafka.quota;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;

/** Registers this package's handlers. */
public final class QuotaApis {
  static final String WRITE_RATE = "producer_byte_rate";
  static final String READ_RATE = "consumer_byte_rate";

  private QuotaApis() {}

  public static void addTo(ApiTable table, Broker broker) {
    table.add(
        ApiType.DESCRIBE_CLIENT_QUOTAS,
        DescribeClientQuotasRequestData.class,
        new DescribeClientQuotasApi(broker.quotaAdmin()));
    table.add(
        ApiType.ALTER_CLIENT_QUOTAS,
        AlterClientQuotasRequestData.class,
        new AlterClientQuotasApi(broker.quotaAdmin()));
  }
}
