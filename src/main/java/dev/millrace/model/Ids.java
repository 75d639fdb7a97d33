package dev.millrace.model;

import java.util.UUID;

/** Makes ids for topics and clusters. */
public final class Ids {
  /** Kafka's tools show an id in base64, and would take one that starts with "-" for a flag. */
  private static final int DASH_IN_BASE64 = 62;

  private Ids() {}

  public static UUID random() {
    UUID id = UUID.randomUUID();
    return id.getMostSignificantBits() >>> 58 == DASH_IN_BASE64 ? random() : id;
  }
}
