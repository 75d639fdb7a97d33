package dev.millrace.stream.render;

/** The form in which a reader is sent a record. */
public enum Effect {
  RECORD,
  /** Only the record's key and place, which tell a view to let go of that key. */
  RETRACTION
}
