package dev.millrace.security;

import dev.millrace.model.Principal;

/** Who a web client has proved to be, and until when, by the wall clock. */
public record Authentication(Principal principal, long expiresMs) {
  public static final Authentication NONE = new Authentication(Principal.ANONYMOUS, Long.MAX_VALUE);
}
