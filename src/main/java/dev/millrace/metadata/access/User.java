package dev.millrace.metadata.access;

import java.util.List;
import java.util.Optional;

/**
 * Someone who has a password.
 *
 * @param createdMs later than the removal of any earlier user with this name
 * @param credentials at least one, and at most one for each mechanism
 */
public record User(String name, long createdMs, List<Credential> credentials) {
  public Optional<Credential> credential(ScramType mechanism) {
    return credentials.stream().filter(each -> each.mechanism() == mechanism).findAny();
  }
}
