package dev.millrace.metadata.quota;

/** An entity's rates on each node, in bytes a second. Either may be {@link #UNSET}. */
public record ClientQuota(QuotaEntity entity, long writeRate, long readRate) {
  public static final long UNSET = 0;

  public static ClientQuota unset(QuotaEntity entity) {
    return new ClientQuota(entity, UNSET, UNSET);
  }

  public boolean isUnset() {
    return writeRate == UNSET && readRate == UNSET;
  }
}
