package dev.millrace.config;

/** A setting's value that must appear in no log or message. */
public record Secret(String reveal) {
  static final String HIDDEN = "(hidden)";

  /** Whether the setting with this key holds a secret. */
  static boolean isKey(String key) {
    return key.endsWith("password") || key.endsWith("secret");
  }

  @Override
  public String toString() {
    return HIDDEN;
  }
}
