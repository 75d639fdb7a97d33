package dev.millrace.metadata.settings;

import org.jspecify.annotations.Nullable;

/** One change to one of a topic's settings. Only {@code RESET} goes without a value. */
public record SettingChange(Kind kind, String key, @Nullable String value) {
  public enum Kind {
    SET,
    RESET,
    ADD_TO_LIST,
    REMOVE_FROM_LIST
  }

  public static SettingChange set(String key, @Nullable String value) {
    return new SettingChange(Kind.SET, key, value);
  }
}
