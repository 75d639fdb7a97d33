package dev.millrace.security;

import dev.millrace.model.Principal;

/**
 * The principal that a web client has authenticated as, and the wall-clock time at which that
 * expires.
 */
public record Authentication(Principal principal, long expiresMs) {
  public static final Authentication NONE = new Authentication(Principal.ANONYMOUS, Long.MAX_VALUE);
}
