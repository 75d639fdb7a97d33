package dev.millrace.metadata.settings;

import static dev.millrace.metadata.settings.SettingValidator.flag;
import static dev.millrace.metadata.settings.SettingValidator.fraction;
import static dev.millrace.metadata.settings.SettingValidator.intBetween;
import static dev.millrace.metadata.settings.SettingValidator.intFrom;
import static dev.millrace.metadata.settings.SettingValidator.listOf;
import static dev.millrace.metadata.settings.SettingValidator.longFrom;
import static dev.millrace.metadata.settings.SettingValidator.oneOf;
import static dev.millrace.metadata.settings.SettingValidator.onlyFalse;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Every setting that a topic can have, with Kafka's names, defaults and ranges where it has them.
 */
@SuppressWarnings("ImmutableEnumChecker") // The validators are stateless.
public enum TopicSetting {
  // Honoured.
  CLEANUP_POLICY(
      "delete", listOf("delete, compact, \"compact,delete\" or empty", "compact|delete")),
  COMPRESSION_TYPE("producer", oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd")),
  DELETE_RETENTION_MS(86_400_000, longFrom(0)),
  FLUSH_MESSAGES(1L, longFrom(1)),
  FLUSH_MS(Long.MAX_VALUE, longFrom(0)),
  MAX_COMPACTION_LAG_MS(Long.MAX_VALUE, longFrom(1)),
  MAX_DECOMPRESSED_MESSAGE_BYTES(2_147_483_639, intBetween(1, 2_147_483_639)),
  MAX_MESSAGE_BYTES(1_048_588, intFrom(0)),
  MESSAGE_TIMESTAMP_AFTER_MAX_MS(3_600_000, longFrom(0)),
  MESSAGE_TIMESTAMP_BEFORE_MAX_MS(Long.MAX_VALUE, longFrom(0)),
  MESSAGE_TIMESTAMP_TYPE("CreateTime", oneOf("CreateTime", "LogAppendTime")),
  MIN_CLEANABLE_DIRTY_RATIO(0.5, fraction()),
  MIN_COMPACTION_LAG_MS(0, longFrom(0)),
  MIN_INSYNC_REPLICAS(1, intFrom(1)),
  PARTITIONS_ALLOW_REKEYING("partitions.allow-rekeying", false, flag()),
  RETENTION_BYTES(-1, longFrom(Long.MIN_VALUE)),
  RETENTION_MS(604_800_000, longFrom(-1)),
  SCHEMA_VALIDATION("schema.validation", "none", oneOf("none", "key", "value", "both")),
  SEGMENT_BYTES(1 << 30, intFrom(1 << 20)),
  SEGMENT_MS(604_800_000, longFrom(1)),

  // Refused when they ask for something that is not there.
  ERRORS_DEADLETTERQUEUE_GROUP_ENABLE(false, onlyFalse("there are no share groups")),
  REMOTE_STORAGE_ENABLE(false, onlyFalse("there is no tiered storage")),
  UNCLEAN_LEADER_ELECTION_ENABLE(false, onlyFalse("a replica that is behind never leads")),

  // Kept without effect: they tune Kafka's internals, or a feature that is refused above.
  COMPRESSION_GZIP_LEVEL(-1, gzipLevel()),
  COMPRESSION_LZ4_LEVEL(9, intBetween(1, 17)),
  COMPRESSION_ZSTD_LEVEL(3, intBetween(-131_072, 22)),
  FILE_DELETE_DELAY_MS(60_000, longFrom(0)),
  FOLLOWER_REPLICATION_THROTTLED_REPLICAS("", replicaList()),
  INDEX_INTERVAL_BYTES(4096, intFrom(0)),
  LEADER_REPLICATION_THROTTLED_REPLICAS("", replicaList()),
  LOCAL_RETENTION_BYTES(-2, longFrom(-2)),
  LOCAL_RETENTION_MS(-2, longFrom(-2)),
  PREALLOCATE(false, flag()),
  REMOTE_COPY_LAG_BYTES(-1, longFrom(-1)),
  REMOTE_COPY_LAG_MS(0, longFrom(-1)),
  REMOTE_LOG_COPY_DISABLE(false, flag()),
  REMOTE_LOG_DELETE_ON_DISABLE(false, flag()),
  SEGMENT_INDEX_BYTES(10_485_760, intFrom(4)),
  SEGMENT_JITTER_MS(0, longFrom(0));

  private static final int MAX_VALUE_LENGTH = 10_000;

  private final String key;

  private final String defaultValue;
  private final SettingValidator validator;

  TopicSetting(Object defaultValue, SettingValidator validator) {
    this(null, defaultValue, validator);
  }

  /** {@code ownKey} is for a setting that Kafka does not have. */
  TopicSetting(@Nullable String ownKey, Object defaultValue, SettingValidator validator) {
    key = ownKey != null ? ownKey : name().toLowerCase(Locale.ROOT).replace('_', '.');
    this.defaultValue = defaultValue.toString();
    this.validator = validator;
  }

  static TopicSetting named(String key) {
    for (TopicSetting setting : values()) {
      if (setting.key.equals(key)) {
        return setting;
      }
    }
    throw new BrokerException(ErrorCode.INVALID_CONFIG, "Unknown topic setting: " + key);
  }

  public String key() {
    return key;
  }

  public String defaultValue() {
    return defaultValue;
  }

  public SettingValidator.Type type() {
    return validator.type();
  }

  /** Validates the value, and returns it in the form that is stored. */
  String validate(String value) {
    String text = value.strip();
    if (text.length() > MAX_VALUE_LENGTH) {
      throw new BrokerException(
          ErrorCode.INVALID_CONFIG, key + " is longer than " + MAX_VALUE_LENGTH + " characters");
    }
    if (!validator.accepts().test(text)) {
      throw new BrokerException(
          ErrorCode.INVALID_CONFIG,
          "Invalid value \"%s\" for %s; it must be %s".formatted(text, key, validator.expected()));
    }
    return switch (validator.type()) {
      case INT, LONG -> String.valueOf(Long.parseLong(text));
      case BOOLEAN -> text.toLowerCase(Locale.ROOT);
      default -> text;
    };
  }

  private static SettingValidator gzipLevel() {
    return new SettingValidator(
        SettingValidator.Type.INT, "-1, or 1 to 9", text -> text.matches("-1|[1-9]"));
  }

  private static SettingValidator replicaList() {
    SettingValidator pairs = listOf("* or a list of PARTITION:NODE", "\\d+:\\d+");
    return new SettingValidator(pairs.type(), pairs.expected(), pairs.accepts().or("*"::equals));
  }
}
