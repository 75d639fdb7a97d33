package dev.millrace.coordinator;

import org.assertj.core.util.introspection.FieldSupport;

/** Measures a quota's use, although a quota reports only whether there is room. */
public final class MemoryQuotas {
  private MemoryQuotas() {}

  public static long usedBytes(MemoryQuota quota) {
    return FieldSupport.extraction().fieldValue("usedBytes", Long.class, quota);
  }
}
