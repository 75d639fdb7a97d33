package dev.millrace.metadata.access;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A console session. Only the digest of its secret is kept.
 *
 * @param provided null if a password opened it
 */
public record Login(String digest, String user, long expiresMs, @Nullable Provided provided) {
  /** What an identity provider has said of the user, and when. */
  public record Provided(long issuedMs, List<String> groups) {}

  public List<String> groups() {
    return provided == null ? List.of() : provided.groups();
  }
}
