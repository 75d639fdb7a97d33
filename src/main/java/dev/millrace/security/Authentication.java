package dev.millrace.security;

import dev.millrace.model.Principal;

/**
 * The principal that a web client has authenticated as, and the wall-clock time at which that
 * expires.
 */
public record Authentication(Principal principal, long expiresMs) {
  public static Authentication none(String host) {
    return new Authentication(Principal.anonymous(host), Long.MAX_VALUE);
  }
}
