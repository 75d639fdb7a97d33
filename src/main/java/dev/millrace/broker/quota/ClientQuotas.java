package dev.millrace.broker.quota;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.quota.ClientQuota;

/** The byte rates of a node's clients, over all its ports. */
public record ClientQuotas(ByteRateQuota writes, ByteRateQuota reads) {
  public ClientQuotas(Config config, MetadataView view) {
    this(
        new ByteRateQuota(
            () -> view.current().access().quotas(),
            ClientQuota::writeRate,
            config.get(Settings.QUOTAS_WRITE),
            config.get(Settings.QUOTAS_WRITE_BY_USER)),
        new ByteRateQuota(
            () -> view.current().access().quotas(),
            ClientQuota::readRate,
            config.get(Settings.QUOTAS_READ),
            config.get(Settings.QUOTAS_READ_BY_USER)));
  }
}
