package dev.millrace.record;

import org.apache.kafka.common.utils.Utils;

/** Puts a key where Kafka's Java client would. */
public final class KeyPartitioner {
  private KeyPartitioner() {}

  public static int partitionOf(byte[] key, int partitions) {
    return Utils.toPositive(Utils.murmur2(key)) % partitions;
  }
}
