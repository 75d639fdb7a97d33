package dev.millrace.metadata.access;

import io.netty.util.NetUtil;
import org.jspecify.annotations.Nullable;

/**
 * One rule about who may do what.
 *
 * @param name the resource's name or, if {@code prefixed}, its prefix; {@link #ANY} matches all
 * @param principal {@code User:NAME}, {@code Group:NAME} for those whose token has that group, or
 *     {@code User:*} for everyone who has authenticated
 * @param host an IP address, or {@link #ANY}
 * @param allows false if the rule denies, which overrides every rule that allows
 */
public record Acl(
    ResourceType type,
    String name,
    boolean prefixed,
    String principal,
    String host,
    Operation operation,
    boolean allows) {
  public static final String ANY = "*";
  public static final String USER_PREFIX = "User:";
  public static final String GROUP_PREFIX = "Group:";

  /** The only name that a cluster has in ACLs. */
  public static final String CLUSTER_NAME = "kafka-cluster";

  /** Whether this ACL applies to the resource of its type that has this name. */
  public boolean covers(String resource) {
    return prefixed ? resource.startsWith(name) : name.equals(ANY) || name.equals(resource);
  }

  /** The principal that people mean by a name: a user, unless the name begins with its type. */
  public static String principalOf(String name) {
    return name.startsWith(USER_PREFIX) || name.startsWith(GROUP_PREFIX)
        ? name
        : USER_PREFIX + name;
  }

  /** The shortest name from which {@link #principalOf} gives this principal. */
  public static String shortNameOf(String principal) {
    String name = principal.substring(principal.indexOf(':') + 1);
    return principalOf(name).equals(principal) ? name : principal;
  }

  /** Whether the name ends in a * that looks like a wildcard, and matches only a *. */
  public static boolean hasLiteralWildcard(String name, boolean prefixed) {
    return name.endsWith(ANY) && (prefixed || !name.equals(ANY));
  }

  /** The canonical form of an IP address, or null if the text is not one. */
  public static @Nullable String address(String text) {
    byte[] bytes = NetUtil.createByteArrayFromIpAddressString(text);
    return bytes == null ? null : NetUtil.bytesToIpAddress(bytes);
  }
}
