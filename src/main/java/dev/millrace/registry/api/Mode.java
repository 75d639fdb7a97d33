package dev.millrace.registry.api;

/** Which changes a subject takes. The names are those of the API, and are stored. */
public enum Mode {
  READWRITE,
  READONLY,
  /** As the global mode, it holds whatever a subject's own is. */
  READONLY_OVERRIDE,
  /** Schemas come with their ids, and are not checked for compatibility. */
  IMPORT
}
