package dev.millrace.registry.api;

import dev.millrace.schema.Compatibility;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A subject as it stands, which may have no versions. The one named {@link #GLOBAL} never has any,
 * and holds the settings that the others fall back on.
 *
 * @param versions in order, with those that are soft-deleted
 */
public record Subject(
    String name, List<Version> versions, Map<String, String> own, Map<String, String> global) {
  public static final String GLOBAL = "";

  /** In place of a version's number. */
  public static final int LATEST = -1;

  public static final String COMPATIBILITY = "compatibility";
  public static final String NORMALIZE = "normalize";
  public static final String MODE = "mode";

  /** {@code digest} is that of the schema. */
  public record Version(int number, int id, String digest, boolean isDeleted) {
    /** Whether it has the id and the number that an import asks for, where 0 asks for none. */
    public boolean fits(int wantedId, int wantedNumber) {
      return (wantedId == 0 || id == wantedId) && (wantedNumber == 0 || number == wantedNumber);
    }
  }

  public List<Version> versions(boolean withDeleted) {
    return versions.stream().filter(it -> withDeleted || !it.isDeleted()).toList();
  }

  /** Refuses a subject that has none. */
  public List<Version> requireVersions(boolean withDeleted) {
    List<Version> found = versions(withDeleted);
    if (found.isEmpty()) {
      throw new RegistryException(
          RegistryException.SUBJECT_NOT_FOUND, "Subject '" + name + "' not found");
    }
    return found;
  }

  public Version require(int number, boolean withDeleted) {
    return requireVersions(withDeleted).stream()
        .filter(it -> number == LATEST || it.number() == number)
        .reduce((earlier, later) -> later)
        .orElseThrow(
            () ->
                new RegistryException(
                    RegistryException.VERSION_NOT_FOUND,
                    "Version %d of subject '%s' not found".formatted(number, name)));
  }

  /** The newest version with this schema. */
  public Optional<Version> find(String digest, boolean withDeleted) {
    return versions(withDeleted).stream()
        .filter(it -> it.digest().equals(digest))
        .reduce((earlier, later) -> later);
  }

  public Compatibility compatibility() {
    return Compatibility.valueOf(setting(COMPATIBILITY, Compatibility.BACKWARD.name()));
  }

  public boolean normalizes() {
    return Boolean.parseBoolean(setting(NORMALIZE, "false"));
  }

  public Mode mode() {
    return Mode.READONLY_OVERRIDE.name().equals(global.get(MODE))
        ? Mode.READONLY_OVERRIDE
        : Mode.valueOf(setting(MODE, Mode.READWRITE.name()));
  }

  private String setting(String key, String otherwise) {
    return own.getOrDefault(key, global.getOrDefault(key, otherwise));
  }
}
