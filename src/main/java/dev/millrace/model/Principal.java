package dev.millrace.model;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The identity that a request is made under.
 *
 * @param host the caller's IP address, or "" where there is none
 * @param sinceMs when the credential was issued or checked. Removing a user invalidates all older
 *     ones.
 * @param session the digest of the console session that authenticated it, if any
 * @param scope the limits of a token that has filters
 * @param groups the groups or roles that a token gives its subject, for ACLs that name a group
 * @param tokenIds the ids by which the token that authenticated it can be revoked, if one did
 */
public record Principal(
    Kind kind,
    String name,
    String host,
    long sinceMs,
    @Nullable String session,
    @Nullable Scope scope,
    Set<String> groups,
    Set<String> tokenIds) {
  public static final Principal ANONYMOUS = of(Kind.ANONYMOUS, "ANONYMOUS", "", 0);

  /** The broker itself, which may do everything. Nobody can log in as it. */
  public static final Principal NODE = of(Kind.NODE, "millrace", "", 0);

  /** Keeps an identity provider's subjects apart from the broker's own users. */
  public static final String PROVIDER_PREFIX = "provider:";

  /** Does the same for the names in client certificates. */
  public static final String CERTIFICATE_PREFIX = "cert:";

  public enum Kind {
    @WireId(0)
    ANONYMOUS,
    @WireId(1)
    USER,
    @WireId(2)
    NODE
  }

  /**
   * Narrows what the ACLs allow, and never widens it.
   *
   * @param filters the topics that may be read, each with the filter that is forced onto its reads
   * @param consumerGroups the consumer groups that may be joined
   */
  public record Scope(Map<String, String> filters, Set<String> consumerGroups) {}

  /** A client that has not logged in, with its address for the audit trail. */
  public static Principal anonymous(String host) {
    return of(Kind.ANONYMOUS, ANONYMOUS.name(), host, 0);
  }

  public static Principal user(String name, String host, long sinceMs) {
    return of(Kind.USER, name, host, sinceMs);
  }

  public static Principal of(Kind kind, String name, String host, long sinceMs) {
    return new Principal(kind, name, host, sinceMs, null, null, Set.of(), Set.of());
  }

  public Principal withSession(String digest) {
    return new Principal(kind, name, host, sinceMs, digest, scope, groups, tokenIds);
  }

  public Principal withScope(@Nullable Scope limits) {
    return new Principal(kind, name, host, sinceMs, session, limits, groups, tokenIds);
  }

  public Principal withGroups(Collection<String> names) {
    return new Principal(kind, name, host, sinceMs, session, scope, Set.copyOf(names), tokenIds);
  }

  public Principal withTokenIds(Collection<String> ids) {
    return new Principal(kind, name, host, sinceMs, session, scope, groups, Set.copyOf(ids));
  }

  /** The user and their groups, for work that outlives the session or token that started it. */
  public Principal withoutCredential() {
    return of(kind, name, host, sinceMs).withGroups(groups);
  }

  public boolean isAnonymous() {
    return kind == Kind.ANONYMOUS;
  }

  /** The filter that every read of the topic must pass, if there is one. */
  public @Nullable String filterOn(String topic) {
    return scope == null ? null : scope.filters().get(topic);
  }

  /** A token with filters keeps its other limits, and may read no topic at all. */
  public Principal withoutFilteredReads() {
    return scope == null ? this : withScope(new Scope(Map.of(), scope.consumerGroups()));
  }

  /** Only for the code that applies the filters. */
  public Principal unscoped() {
    return scope == null ? this : withScope(null);
  }
}
