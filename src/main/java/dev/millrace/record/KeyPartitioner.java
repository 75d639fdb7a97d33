package dev.millrace.record;

import org.apache.kafka.common.utils.Utils;

/** Maps a key to the same partition as Kafka's Java client does. */
public final class KeyPartitioner {
  private KeyPartitioner() {}

  public static int partitionOf(byte[] key, int partitions) {
    return Utils.toPositive(Utils.murmur2(key)) % partitions;
  }
}
