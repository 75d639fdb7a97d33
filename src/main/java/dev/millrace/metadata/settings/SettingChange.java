package dev.millrace.metadata.settings;

import dev.millrace.model.WireId;
import org.jspecify.annotations.Nullable;

/** One change to one of a topic's settings. Only {@code RESET} goes without a value. */
public record SettingChange(Kind kind, String key, @Nullable String value) {
  public enum Kind {
    @WireId(0)
    SET,
    @WireId(1)
    RESET,
    @WireId(2)
    ADD_TO_LIST,
    @WireId(3)
    REMOVE_FROM_LIST
  }

  public static SettingChange set(String key, @Nullable String value) {
    return new SettingChange(Kind.SET, key, value);
  }
}
