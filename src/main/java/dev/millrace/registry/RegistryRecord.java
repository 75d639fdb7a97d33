package dev.millrace.registry;

import dev.millrace.schema.SchemaText;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A record of the registry's log. It replaces the earlier ones with its key. */
public sealed interface RegistryRecord {
  /**
   * {@code schema} is null once its last version is deleted for good. The digest stays, so that no
   * import can give the id to another schema.
   */
  record SchemaRecord(int id, String digest, @Nullable SchemaText schema)
      implements RegistryRecord {}

  /** An id of {@link #REMOVED} stands for a tombstone. */
  record VersionRecord(String subject, int number, int id, boolean isDeleted)
      implements RegistryRecord {
    static final int REMOVED = 0;
  }

  /** No settings stand for a tombstone. */
  record SettingsRecord(String subject, Map<String, String> settings) implements RegistryRecord {}

  /** Above every id that was ever used, even if damage has taken that schema's record. */
  record NextIdRecord(long id) implements RegistryRecord {}
}
