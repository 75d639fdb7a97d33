package dev.millrace.kafka.protocol;

/**
 * The APIs that are served, and their versions. Kafka's own {@code ApiMessageType} loads the
 * schemas of all its messages, over 500 classes, which would be a fifth of a node's start.
 */
public enum ApiType {
  /** From version 0, without which librdkafka before 2.11 stops compressing. */
  PRODUCE(0, "Produce", 0, 13, 9),
  FETCH(1, "Fetch", 2, 18, 12),
  LIST_OFFSETS(2, "ListOffsets", 1, 11, 6),
  METADATA(3, "Metadata", 0, 13, 9),
  OFFSET_COMMIT(8, "OffsetCommit", 2, 10, 8),
  OFFSET_FETCH(9, "OffsetFetch", 1, 10, 6),
  FIND_COORDINATOR(10, "FindCoordinator", 0, 6, 3),
  JOIN_GROUP(11, "JoinGroup", 0, 9, 6),
  HEARTBEAT(12, "Heartbeat", 0, 4, 4),
  LEAVE_GROUP(13, "LeaveGroup", 0, 5, 4),
  SYNC_GROUP(14, "SyncGroup", 0, 5, 4),
  DESCRIBE_GROUPS(15, "DescribeGroups", 0, 6, 5),
  LIST_GROUPS(16, "ListGroups", 0, 5, 3),
  SASL_HANDSHAKE(17, "SaslHandshake", 0, 1, Short.MAX_VALUE),
  API_VERSIONS(18, "ApiVersions", 0, 5, 3),
  CREATE_TOPICS(19, "CreateTopics", 2, 7, 5),
  DELETE_TOPICS(20, "DeleteTopics", 1, 6, 4),
  DELETE_RECORDS(21, "DeleteRecords", 0, 2, 2),
  INIT_PRODUCER_ID(22, "InitProducerId", 0, 5, 2),
  OFFSET_FOR_LEADER_EPOCH(23, "OffsetForLeaderEpoch", 2, 4, 4),
  ADD_PARTITIONS_TO_TXN(24, "AddPartitionsToTxn", 0, 5, 3),
  ADD_OFFSETS_TO_TXN(25, "AddOffsetsToTxn", 0, 4, 3),
  END_TXN(26, "EndTxn", 0, 5, 3),
  WRITE_TXN_MARKERS(27, "WriteTxnMarkers", 1, 2, 1),
  TXN_OFFSET_COMMIT(28, "TxnOffsetCommit", 0, 6, 3),
  DESCRIBE_ACLS(29, "DescribeAcls", 1, 3, 2),
  CREATE_ACLS(30, "CreateAcls", 1, 3, 2),
  DELETE_ACLS(31, "DeleteAcls", 1, 3, 2),
  DESCRIBE_CONFIGS(32, "DescribeConfigs", 1, 4, 4),
  ALTER_CONFIGS(33, "AlterConfigs", 0, 2, 2),
  DESCRIBE_LOG_DIRS(35, "DescribeLogDirs", 1, 5, 2),
  SASL_AUTHENTICATE(36, "SaslAuthenticate", 0, 2, 2),
  CREATE_PARTITIONS(37, "CreatePartitions", 0, 3, 2),
  DELETE_GROUPS(42, "DeleteGroups", 0, 3, 2),
  ELECT_LEADERS(43, "ElectLeaders", 0, 2, 2),
  INCREMENTAL_ALTER_CONFIGS(44, "IncrementalAlterConfigs", 0, 1, 1),
  ALTER_PARTITION_REASSIGNMENTS(45, "AlterPartitionReassignments", 0, 1, 0),
  LIST_PARTITION_REASSIGNMENTS(46, "ListPartitionReassignments", 0, 0, 0),
  OFFSET_DELETE(47, "OffsetDelete", 0, 0, Short.MAX_VALUE),
  DESCRIBE_CLIENT_QUOTAS(48, "DescribeClientQuotas", 0, 1, 1),
  ALTER_CLIENT_QUOTAS(49, "AlterClientQuotas", 0, 1, 1),
  DESCRIBE_USER_SCRAM_CREDENTIALS(50, "DescribeUserScramCredentials", 0, 0, 0),
  ALTER_USER_SCRAM_CREDENTIALS(51, "AlterUserScramCredentials", 0, 0, 0),
  DESCRIBE_QUORUM(55, "DescribeQuorum", 0, 2, 0),
  DESCRIBE_CLUSTER(60, "DescribeCluster", 0, 2, 0),
  DESCRIBE_PRODUCERS(61, "DescribeProducers", 0, 0, 0),
  UNREGISTER_BROKER(64, "UnregisterBroker", 0, 0, 0),
  DESCRIBE_TRANSACTIONS(65, "DescribeTransactions", 0, 0, 0),
  LIST_TRANSACTIONS(66, "ListTransactions", 0, 2, 0),
  CONSUMER_GROUP_HEARTBEAT(68, "ConsumerGroupHeartbeat", 0, 1, 0),
  CONSUMER_GROUP_DESCRIBE(69, "ConsumerGroupDescribe", 0, 1, 0),
  LIST_CONFIG_RESOURCES(74, "ListConfigResources", 0, 1, 0),
  DESCRIBE_TOPIC_PARTITIONS(75, "DescribeTopicPartitions", 0, 0, 0),
  GET_KEY(19_000, "GetKey", 0, 0, Short.MAX_VALUE),
  OPEN_VIEW(19_001, "OpenView", 0, 0, Short.MAX_VALUE),
  FETCH_VIEW(19_002, "FetchView", 0, 0, Short.MAX_VALUE),
  PROBE_READ(19_003, "ProbeRead", 0, 0, Short.MAX_VALUE),
  REVOKE_TOKEN(19_030, "RevokeToken", 0, 0, Short.MAX_VALUE),
  DECODE_PAYLOADS(19_040, "DecodePayloads", 0, 0, Short.MAX_VALUE),
  ENCODE_RECORDS(19_041, "EncodeRecords", 0, 0, Short.MAX_VALUE),
  LIST_SUBJECTS(19_042, "ListSubjects", 0, 0, Short.MAX_VALUE),
  GET_SCHEMA(19_043, "GetSchema", 0, 0, Short.MAX_VALUE),
  CHECK_SCHEMA(19_044, "CheckSchema", 0, 0, Short.MAX_VALUE),
  REGISTER_SCHEMA(19_045, "RegisterSchema", 0, 0, Short.MAX_VALUE),
  DELETE_SCHEMA(19_046, "DeleteSchema", 0, 0, Short.MAX_VALUE),
  CONFIGURE_SUBJECT(19_047, "ConfigureSubject", 0, 0, Short.MAX_VALUE),
  BALANCE(19_010, "Balance", 0, 0, Short.MAX_VALUE),
  DESCRIBE_HEALTH(19_011, "DescribeHealth", 0, 0, Short.MAX_VALUE),
  REPORT_GROUPS(19_012, "ReportGroups", 0, 0, Short.MAX_VALUE),
  MOVE_GROUP(19_013, "MoveGroup", 0, 0, Short.MAX_VALUE),
  PREVIEW_SETTINGS(19_014, "PreviewSettings", 0, 0, Short.MAX_VALUE);

  private static final int FIRST_OWN_KEY = 19_000;

  private final short key;
  private final String protocolName;
  private final short minVersion;
  private final short maxVersion;
  private final short firstFlexibleVersion;

  ApiType(int key, String protocolName, int minVersion, int maxVersion, int firstFlexibleVersion) {
    this.key = (short) key;
    this.protocolName = protocolName;
    this.minVersion = (short) minVersion;
    this.maxVersion = (short) maxVersion;
    this.firstFlexibleVersion = (short) firstFlexibleVersion;
  }

  public short key() {
    return key;
  }

  /** Whether it is a call that Kafka does not have. */
  public boolean isOwn() {
    return key >= FIRST_OWN_KEY;
  }

  public String protocolName() {
    return protocolName;
  }

  public short minVersion() {
    return minVersion;
  }

  public short maxVersion() {
    return maxVersion;
  }

  public boolean serves(short version) {
    return version >= minVersion && version <= maxVersion;
  }

  /** Whether the version is served, and has tagged fields and compact lengths. */
  public boolean isFlexible(short version) {
    return serves(version) && version >= firstFlexibleVersion;
  }
}
