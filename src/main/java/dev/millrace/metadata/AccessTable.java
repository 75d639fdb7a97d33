package dev.millrace.metadata;

import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaEntity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The part of the metadata that holds users, logins, ACLs and quotas. */
public final class AccessTable {
  private static final int REMEMBERED_REMOVALS = 10_000;

  private final Map<String, User> users = new TreeMap<>();
  private final Map<String, Long> removedAtMs = new LinkedHashMap<>();
  private final Map<String, Login> logins = new LinkedHashMap<>();
  private final Map<String, Revocation> revocations = new LinkedHashMap<>();
  private final Set<Acl> acls = new LinkedHashSet<>();
  private final Map<QuotaEntity, ClientQuota> quotas = new LinkedHashMap<>();
  private final Map<QuotaEntity, ClientQuota> quotasView = Collections.unmodifiableMap(quotas);
  private Object aclVersionToken = new Object();

  AccessTable() {}

  /** In order of name. */
  public Collection<User> users() {
    return Collections.unmodifiableCollection(users.values());
  }

  public @Nullable User user(String name) {
    return users.get(name);
  }

  /** When a user of this name was last removed, or -1. */
  public long removedAtMs(String name) {
    return removedAtMs.getOrDefault(name, -1L);
  }

  public @Nullable Login login(String digest) {
    return logins.get(digest);
  }

  public @Nullable Revocation revocation(String tokenId) {
    return revocations.get(tokenId);
  }

  public Collection<Revocation> revocations() {
    return Collections.unmodifiableCollection(revocations.values());
  }

  /** The oldest first. */
  public Set<Acl> acls() {
    return Collections.unmodifiableSet(acls);
  }

  public Map<QuotaEntity, ClientQuota> quotas() {
    return quotasView;
  }

  /** A token that keeps its identity until the ACLs change, for use as a cache key. */
  public Object aclVersionToken() {
    return aclVersionToken;
  }

  /** The oldest first. */
  public List<Login> logins() {
    return List.copyOf(logins.values());
  }

  AccessTable copy() {
    var copy = new AccessTable();
    copy.users.putAll(users);
    copy.removedAtMs.putAll(removedAtMs);
    copy.logins.putAll(logins);
    copy.revocations.putAll(revocations);
    copy.acls.addAll(acls);
    copy.quotas.putAll(quotas);
    copy.aclVersionToken = aclVersionToken;
    return copy;
  }

  /** The fewest changes that rebuild this table from an empty one. */
  List<AccessChange> snapshot() {
    List<AccessChange> changes = new ArrayList<>();
    removedAtMs.forEach((name, atMs) -> changes.add(new AccessChange.UserRemoved(name, atMs)));
    users.values().forEach(user -> changes.add(new AccessChange.UserChanged(user)));
    quotas.values().forEach(quota -> changes.add(new AccessChange.QuotaChanged(quota)));
    logins.values().forEach(login -> changes.add(new AccessChange.LoggedIn(login)));
    acls.forEach(acl -> changes.add(new AccessChange.AclAdded(acl)));
    revocations.values().forEach(each -> changes.add(new AccessChange.TokenRevoked(each)));
    return changes;
  }

  void apply(AccessChange change) {
    if (change instanceof AccessChange.UserChanged changed) {
      users.put(changed.user().name(), changed.user());
    } else if (change instanceof AccessChange.UserRemoved removed) {
      users.remove(removed.name());
      removedAtMs.remove(removed.name());
      removedAtMs.put(removed.name(), removed.atMs());
      if (removedAtMs.size() > REMEMBERED_REMOVALS) {
        removedAtMs.remove(removedAtMs.keySet().iterator().next());
      }
    } else if (change instanceof AccessChange.QuotaChanged changed) {
      ClientQuota quota = changed.quota();
      quotas.compute(quota.entity(), (entity, before) -> quota.isUnset() ? null : quota);
    } else if (change instanceof AccessChange.LoggedIn in) {
      logins.put(in.login().digest(), in.login());
    } else if (change instanceof AccessChange.LoggedOut out) {
      logins.remove(out.digest());
    } else if (change instanceof AccessChange.TokenRevoked revoked) {
      revocations.put(revoked.revocation().tokenId(), revoked.revocation());
    } else if (change instanceof AccessChange.RevocationExpired expired) {
      revocations.remove(expired.tokenId());
    } else if (change instanceof AccessChange.AclAdded added) {
      acls.add(added.acl());
      aclVersionToken = new Object();
    } else if (change instanceof AccessChange.AclRemoved removed) {
      acls.remove(removed.acl());
      aclVersionToken = new Object();
    }
  }
}
