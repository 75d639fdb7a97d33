package dev.millrace.model;

/** On whose behalf a call is made. */
public record Principal(String name) {
  public static final Principal ANONYMOUS = new Principal("ANONYMOUS");
}
