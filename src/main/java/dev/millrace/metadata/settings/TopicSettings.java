package dev.millrace.metadata.settings;

import static dev.millrace.log.LogSettings.NO_LIMIT;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.log.LogSettings;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.BatchRules;
import dev.millrace.record.CompressionCodec;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One topic's settings: what was set, and what follows from that and the defaults. */
public final class TopicSettings {
  public static final TopicSettings DEFAULTS = new TopicSettings(Map.of());

  /** The default replication factor, where there are enough nodes for it. */
  public static final int DEFAULT_REPLICAS = 3;

  private final Map<String, String> overrides;
  private final BatchRules batchRules;
  private final List<String> policies;

  /** Parsed once, because every append reads it. */
  private final long flushMs;

  /** Likewise. */
  private final String schemaValidation;

  /** For values that were checked before they were stored. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public TopicSettings(Map<String, String> overrides) {
    this.overrides = Collections.unmodifiableMap(new TreeMap<>(overrides));
    policies = SettingValidator.items(text(TopicSetting.CLEANUP_POLICY));
    flushMs = number(TopicSetting.FLUSH_MS);
    schemaValidation = text(TopicSetting.SCHEMA_VALIDATION);
    batchRules =
        new BatchRules(
            (int) number(TopicSetting.MAX_MESSAGE_BYTES),
            (int) number(TopicSetting.MAX_DECOMPRESSED_MESSAGE_BYTES),
            codec(text(TopicSetting.COMPRESSION_TYPE)),
            text(TopicSetting.MESSAGE_TIMESTAMP_TYPE).equals("LogAppendTime"),
            number(TopicSetting.MESSAGE_TIMESTAMP_BEFORE_MAX_MS),
            number(TopicSetting.MESSAGE_TIMESTAMP_AFTER_MAX_MS),
            compacts());
  }

  /** The settings that were given, by key. */
  @JsonValue
  public Map<String, String> overrides() {
    return overrides;
  }

  public BatchRules batchRules() {
    return batchRules;
  }

  /** Which parts of a record must fit a schema: "none", "key", "value" or "both". */
  public String schemaValidation() {
    return schemaValidation;
  }

  public boolean validatesSchemas() {
    return !schemaValidation.equals("none");
  }

  public boolean compacts() {
    return policies.contains("compact");
  }

  /** Whether retention applies. */
  public boolean deletes() {
    return policies.contains("delete");
  }

  public boolean allowsRekeying() {
    return Boolean.parseBoolean(text(TopicSetting.PARTITIONS_ALLOW_REKEYING));
  }

  public LogSettings logSettings() {
    return logSettings(false);
  }

  public LogSettings logSettings(boolean keepsTombstones) {
    boolean deletes = deletes();
    return new LogSettings(
        number(TopicSetting.SEGMENT_BYTES),
        number(TopicSetting.SEGMENT_MS),
        deletes ? number(TopicSetting.RETENTION_MS) : NO_LIMIT,
        deletes ? Math.max(number(TopicSetting.RETENTION_BYTES), NO_LIMIT) : NO_LIMIT,
        flushMessages(),
        compacts() ? compaction(keepsTombstones) : null);
  }

  /** A write that leaves this many records unsynced waits for an fsync. */
  public long flushMessages() {
    return flushMs() == 0 ? 1 : number(TopicSetting.FLUSH_MESSAGES);
  }

  public long flushMs() {
    return flushMs;
  }

  /** The smallest ISR that accepts a write with {@code acks=all}. */
  public int minIsr(int replicas) {
    String given = overrides.get(TopicSetting.MIN_INSYNC_REPLICAS.key());
    if (given != null) {
      return Integer.parseInt(given);
    }
    return replicas >= DEFAULT_REPLICAS ? 2 : 1;
  }

  /**
   * The smallest ISR that commits records. As in Kafka, an ISR of all replicas is always enough.
   */
  public int effectiveMinIsr(int replicas) {
    return Math.min(minIsr(replicas), replicas);
  }

  public String text(TopicSetting setting) {
    return overrides.getOrDefault(setting.key(), setting.defaultValue());
  }

  /** Whether every setting has the same value in both, be it given or the default. */
  public boolean hasSameValuesAs(TopicSettings other) {
    return Arrays.stream(TopicSetting.values())
        .allMatch(each -> text(each).equals(other.text(each)));
  }

  /** Applies the changes. The error for an invalid one names its setting. */
  public TopicSettings with(List<SettingChange> changes) {
    Map<String, String> changed = new TreeMap<>(overrides);
    Set<String> seen = new HashSet<>();
    for (SettingChange change : changes) {
      if (!seen.add(change.key())) {
        throw new BrokerException(ErrorCode.INVALID_REQUEST, change.key() + " is given twice");
      }
      if (change.kind() == SettingChange.Kind.RESET) {
        changed.remove(change.key());
      } else {
        TopicSetting setting = TopicSetting.named(change.key());
        changed.put(setting.key(), setting.validate(valueAfter(change, setting)));
      }
    }
    var settings = new TopicSettings(changed);
    if (settings.number(TopicSetting.MIN_COMPACTION_LAG_MS)
        > settings.number(TopicSetting.MAX_COMPACTION_LAG_MS)) {
      throw new BrokerException(
          ErrorCode.INVALID_CONFIG,
          "min.compaction.lag.ms must not be above max.compaction.lag.ms");
    }
    return settings;
  }

  private String valueAfter(SettingChange change, TopicSetting setting) {
    String value = change.value();
    if (value == null) {
      throw new BrokerException(ErrorCode.INVALID_CONFIG, setting.key() + " needs a value");
    }
    if (change.kind() == SettingChange.Kind.SET) {
      return value;
    }
    if (setting.type() != SettingValidator.Type.LIST) {
      throw new BrokerException(ErrorCode.INVALID_CONFIG, setting.key() + " is not a list");
    }
    Set<String> items = new LinkedHashSet<>(SettingValidator.items(text(setting)));
    if (change.kind() == SettingChange.Kind.ADD_TO_LIST) {
      items.addAll(SettingValidator.items(value));
    } else {
      SettingValidator.items(value).forEach(items::remove);
    }
    return String.join(",", items);
  }

  private CompactionSettings compaction(boolean keepsTombstones) {
    return new CompactionSettings(
        Double.parseDouble(text(TopicSetting.MIN_CLEANABLE_DIRTY_RATIO)),
        number(TopicSetting.MIN_COMPACTION_LAG_MS),
        number(TopicSetting.MAX_COMPACTION_LAG_MS),
        number(TopicSetting.DELETE_RETENTION_MS),
        keepsTombstones);
  }

  private long number(TopicSetting setting) {
    return Long.parseLong(text(setting));
  }

  private static @Nullable CompressionCodec codec(String compressionType) {
    return switch (compressionType) {
      case "producer" -> null;
      case "uncompressed" -> CompressionCodec.NONE;
      default -> CompressionCodec.valueOf(compressionType.toUpperCase(Locale.ROOT));
    };
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TopicSettings that && overrides.equals(that.overrides);
  }

  @Override
  public int hashCode() {
    return overrides.hashCode();
  }

  @Override
  public String toString() {
    return overrides.toString();
  }
}
