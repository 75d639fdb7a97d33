package dev.millrace.metadata.access;

/** What SCRAM keeps of a password: enough to check it, and not to log in. Bytes are in base64. */
public record Credential(
    ScramType mechanism, int iterations, String salt, String storedKey, String serverKey) {
  @Override
  public String toString() {
    return mechanism.saslName() + " credential";
  }
}
