package dev.millrace.client;

/** How a client proves that it knows its password. */
public enum Mechanism {
  SCRAM_SHA_256,
  SCRAM_SHA_512,
  /** Sends the password itself, so use it only with TLS. */
  PLAIN;

  /** The name that SASL gives it, such as {@code SCRAM-SHA-256}. */
  @Override
  public String toString() {
    return name().replace('_', '-');
  }
}
