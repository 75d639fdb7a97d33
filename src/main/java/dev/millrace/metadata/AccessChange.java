package dev.millrace.metadata;

import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.quota.ClientQuota;

/** One stored change to the {@link AccessTable}. */
public sealed interface AccessChange {
  record UserChanged(User user) implements AccessChange {}

  record UserRemoved(String name, long atMs) implements AccessChange {}

  record AclAdded(Acl acl) implements AccessChange {}

  record AclRemoved(Acl acl) implements AccessChange {}

  /** A quota with no rate is removed. */
  record QuotaChanged(ClientQuota quota) implements AccessChange {}

  record LoggedIn(Login login) implements AccessChange {}

  record LoggedOut(String digest) implements AccessChange {}

  record TokenRevoked(Revocation revocation) implements AccessChange {}

  record RevocationExpired(String tokenId) implements AccessChange {}
}
