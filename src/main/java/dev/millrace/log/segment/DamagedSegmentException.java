package dev.millrace.log.segment;

import java.io.IOException;

/** A scan met damage. Carries the range from a worker to the event loop. */
public final class DamagedSegmentException extends IOException {
  private static final long serialVersionUID = 1L;

  private final transient DamagedRange damage;

  DamagedSegmentException(DamagedRange damage) {
    super(damage.describe());
    this.damage = damage;
  }

  public DamagedRange damage() {
    return damage;
  }
}
