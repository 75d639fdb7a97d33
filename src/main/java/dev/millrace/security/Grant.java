package dev.millrace.security;

import dev.millrace.model.Principal;

/** Who a web client has proved to be, and until when, by the wall clock. */
public record Grant(Principal who, long expiresMs) {
  public static final Grant NONE = new Grant(Principal.ANONYMOUS, Long.MAX_VALUE);
}
