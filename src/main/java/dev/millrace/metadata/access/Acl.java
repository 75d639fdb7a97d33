package dev.millrace.metadata.access;

import static java.nio.charset.StandardCharsets.UTF_8;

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

  public static final int MAX_NAME_BYTES = 255;

  /** Whether an ACL can hold this name of a user or group, and so can deny it. */
  public static boolean canName(String name) {
    return !name.isEmpty()
        && name.getBytes(UTF_8).length <= MAX_NAME_BYTES
        && name.chars().noneMatch(Character::isISOControl);
  }

  /** Whether this ACL applies to the resource of its type that has this name. */
  public boolean covers(String resource) {
    return prefixed ? resource.startsWith(name) : name.equals(ANY) || name.equals(resource);
  }

  /** Whether it allows this user something by name, and so goes when the user is removed. */
  public boolean allowsUser(String user) {
    return allows && principal.equals(USER_PREFIX + user);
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
