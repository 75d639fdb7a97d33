package dev.millrace.kafka.admin;

import static dev.millrace.kafka.protocol.ApiType.ALTER_CONFIGS;
import static dev.millrace.kafka.protocol.ApiType.ALTER_PARTITION_REASSIGNMENTS;
import static dev.millrace.kafka.protocol.ApiType.API_VERSIONS;
import static dev.millrace.kafka.protocol.ApiType.CREATE_PARTITIONS;
import static dev.millrace.kafka.protocol.ApiType.CREATE_TOPICS;
import static dev.millrace.kafka.protocol.ApiType.DELETE_TOPICS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_CLUSTER;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_CONFIGS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_LOG_DIRS;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_QUORUM;
import static dev.millrace.kafka.protocol.ApiType.DESCRIBE_TOPIC_PARTITIONS;
import static dev.millrace.kafka.protocol.ApiType.ELECT_LEADERS;
import static dev.millrace.kafka.protocol.ApiType.INCREMENTAL_ALTER_CONFIGS;
import static dev.millrace.kafka.protocol.ApiType.LIST_CONFIG_RESOURCES;
import static dev.millrace.kafka.protocol.ApiType.LIST_PARTITION_REASSIGNMENTS;
import static dev.millrace.kafka.protocol.ApiType.METADATA;
import static dev.millrace.kafka.protocol.ApiType.UNREGISTER_BROKER;

import dev.millrace.broker.Broker;
import dev.millrace.config.Config;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;

/** Registers this package's handlers. */
public final class AdminApis {
  private AdminApis() {}

  public static void addTo(ApiTable table, Broker broker, Config config) {
    table.addRaw(API_VERSIONS, new ApiVersionsApi(broker, table)::handle);
    table.add(METADATA, MetadataRequestData.class, new MetadataApi(broker));
    table.add(
        DESCRIBE_TOPIC_PARTITIONS,
        DescribeTopicPartitionsRequestData.class,
        new DescribeTopicPartitionsApi(broker));
    table.add(DESCRIBE_CLUSTER, DescribeClusterRequestData.class, new DescribeClusterApi(broker));
    table.add(DESCRIBE_QUORUM, DescribeQuorumRequestData.class, new DescribeQuorumApi(broker));
    table.add(DESCRIBE_LOG_DIRS, DescribeLogDirsRequestData.class, new DescribeLogDirsApi(broker));
    table.add(ELECT_LEADERS, ElectLeadersRequestData.class, new ElectLeadersApi(broker));
    table.add(
        ALTER_PARTITION_REASSIGNMENTS,
        AlterPartitionReassignmentsRequestData.class,
        new AlterPartitionReassignmentsApi(broker));
    table.add(
        LIST_PARTITION_REASSIGNMENTS,
        ListPartitionReassignmentsRequestData.class,
        new ListPartitionReassignmentsApi(broker));
    table.add(
        UNREGISTER_BROKER, UnregisterBrokerRequestData.class, new UnregisterBrokerApi(broker));
    table.addRaw(ApiType.BALANCE, new BalanceApi(broker));
    table.add(CREATE_TOPICS, CreateTopicsRequestData.class, new CreateTopicsApi(broker));
    table.add(
        CREATE_PARTITIONS, CreatePartitionsRequestData.class, new CreatePartitionsApi(broker));
    table.add(DELETE_TOPICS, DeleteTopicsRequestData.class, new DeleteTopicsApi(broker));
    table.add(
        DESCRIBE_CONFIGS, DescribeConfigsRequestData.class, new DescribeConfigsApi(broker, config));
    table.add(
        LIST_CONFIG_RESOURCES,
        ListConfigResourcesRequestData.class,
        new ListConfigResourcesApi(broker));
    table.add(ALTER_CONFIGS, AlterConfigsRequestData.class, new AlterConfigsApi(broker));
    table.add(
        INCREMENTAL_ALTER_CONFIGS,
        IncrementalAlterConfigsRequestData.class,
        new IncrementalAlterConfigsApi(broker));
  }
}
