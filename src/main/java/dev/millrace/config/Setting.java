package dev.millrace.config;

/** One key, with its type and its default. {@link Settings} lists them all. */
public final class Setting<T> {
  private final String key;
  private final SettingType<T> type;
  private final T defaultValue;

  Setting(String key, SettingType<T> type, T defaultValue) {
    this.key = key;
    this.type = type;
    this.defaultValue = defaultValue;
  }

  public String key() {
    return key;
  }

  public T defaultValue() {
    return defaultValue;
  }

  SettingType<T> type() {
    return type;
  }

  @Override
  public String toString() {
    return key;
  }
}
