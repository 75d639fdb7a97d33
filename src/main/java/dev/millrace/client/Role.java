package dev.millrace.client;

/** A member's part in its group. */
public enum Role {
  /** It holds no partition yet, or has lost touch with its group and is joining again. */
  JOINING,
  /** It reads at least one partition. */
  ACTIVE,
  /** It reads none, and takes over when an active member goes or partitions are added. */
  STANDBY,
  /** The subscription is over. */
  LEFT
}
