package dev.millrace.metadata.access;

import dev.millrace.model.WireId;
import java.util.Arrays;
import java.util.Optional;

/** A SCRAM mechanism. The stored codes are Kafka's. */
public enum ScramType {
  @WireId(1)
  SHA_256(1, 256),
  @WireId(2)
  SHA_512(2, 512);

  private final byte code;
  private final int bits;

  ScramType(int code, int bits) {
    this.code = (byte) code;
    this.bits = bits;
  }

  public static Optional<ScramType> withCode(int code) {
    return Arrays.stream(values()).filter(each -> each.code == code).findAny();
  }

  public byte code() {
    return code;
  }

  /** The size of its hash. */
  public int bits() {
    return bits;
  }

  public String saslName() {
    return "SCRAM-SHA-" + bits;
  }
}
