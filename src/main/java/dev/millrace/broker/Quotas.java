package dev.millrace.broker;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;

/** The byte rates of a node's clients, over all its ports. */
public record Quotas(ByteRate writes, ByteRate reads) {
  Quotas(Config config) {
    this(
        new ByteRate(config.get(Settings.QUOTAS_WRITE), config.get(Settings.QUOTAS_WRITE_BY_USER)),
        new ByteRate(config.get(Settings.QUOTAS_READ), config.get(Settings.QUOTAS_READ_BY_USER)));
  }
}
