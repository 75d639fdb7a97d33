package dev.millrace.security;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.model.Principal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A set of ACLs, arranged so that a decision takes a few look-ups however many there are. */
final class AclIndex {
  private static final int IMPLY_DESCRIBE =
      Operation.bits(Operation.READ, Operation.WRITE, Operation.DELETE, Operation.ALTER);

  /**
   * The shift for denied operations: allowed ones are in a long's low half, and denied ones in its
   * high half.
   */
  private static final int DENIED = Integer.SIZE;

  /** {@code address} is null for any host. */
  private record Rule(@Nullable String address, long operations) {}

  /** One user's or group's rules about one type of resource. */
  private static final class PrincipalRules {
    final Map<String, List<Rule>> literal = new HashMap<>();
    final NavigableMap<String, List<Rule>> prefixed = new TreeMap<>();
  }

  private final Map<ResourceType, Map<String, PrincipalRules>> byTypeAndUser =
      new EnumMap<>(ResourceType.class);
  private final Map<ResourceType, Map<String, PrincipalRules>> byTypeAndGroup =
      new EnumMap<>(ResourceType.class);

  AclIndex(Collection<Acl> acls) {
    for (Acl acl : acls) {
      String principal = acl.principal();
      PrincipalRules rules =
          (principal.startsWith(Acl.GROUP_PREFIX) ? byTypeAndGroup : byTypeAndUser)
              .computeIfAbsent(acl.type(), unused -> new HashMap<>())
              .computeIfAbsent(
                  principal.substring(principal.indexOf(':') + 1), unused -> new PrincipalRules());
      (acl.prefixed() ? rules.prefixed : rules.literal)
          .computeIfAbsent(acl.name(), unused -> new ArrayList<>(1))
          .add(new Rule(Acl.address(acl.host()), operationsOf(acl)));
    }
  }

  /** The bits of the operations that some rule allows and none denies. */
  int granted(Principal principal, Resource resource) {
    Map<String, PrincipalRules> byUser = byTypeAndUser.getOrDefault(resource.type(), Map.of());
    long found =
        find(byUser.get(principal.name()), resource.name(), principal.host())
            | find(byUser.get(Acl.ANY), resource.name(), principal.host());
    Map<String, PrincipalRules> byGroup = byTypeAndGroup.get(resource.type());
    if (byGroup != null) {
      for (String group : principal.groups()) {
        found |= find(byGroup.get(group), resource.name(), principal.host());
      }
    }
    return (int) found & ~(int) (found >>> DENIED);
  }

  /**
   * The resource names in the rules for this user and their groups. If the user is granted any
   * resource, one of these is granted.
   */
  Stream<String> namesFor(Principal principal, ResourceType type) {
    Map<String, PrincipalRules> byUser = byTypeAndUser.getOrDefault(type, Map.of());
    Map<String, PrincipalRules> byGroup = byTypeAndGroup.getOrDefault(type, Map.of());
    return Stream.concat(
            Stream.of(principal.name(), Acl.ANY).map(byUser::get),
            principal.groups().stream().map(byGroup::get))
        .flatMap(Stream::ofNullable)
        .flatMap(
            rules ->
                Stream.concat(
                    rules.literal.keySet().stream(),
                    // Longer than the prefix, so that denying just that name does not count.
                    rules.prefixed.keySet().stream().map(prefix -> prefix + Acl.ANY)));
  }

  private static long operationsOf(Acl acl) {
    int bits = acl.operation() == Operation.ALL ? acl.type().operations() : acl.operation().bit();
    if (!acl.allows()) {
      return (long) bits << DENIED;
    }
    return bits
        | ((bits & IMPLY_DESCRIBE) == 0 ? 0 : Operation.DESCRIBE.bit())
        | ((bits & Operation.ALTER_CONFIGS.bit()) == 0 ? 0 : Operation.DESCRIBE_CONFIGS.bit());
  }

  private static long find(@Nullable PrincipalRules rules, String name, String host) {
    if (rules == null) {
      return 0;
    }
    long named = forHost(rules.literal.get(name), host);
    long found = forHost(rules.literal.get(Acl.ANY), host);
    // The greatest key up to the name is either a prefix of the name, or bounds the length of the
    // next prefix to try.
    var entry = rules.prefixed.floorEntry(name);
    while (entry != null) {
      String key = entry.getKey();
      if (name.startsWith(key)) {
        found |= forHost(entry.getValue(), host);
        entry = rules.prefixed.lowerEntry(key);
      } else {
        entry = rules.prefixed.floorEntry(commonPrefix(name, key));
      }
    }
    // Only its full name gives a right to the audit trail. Any rule can deny one.
    return named | (name.equals(Topic.AUDIT) ? found >>> DENIED << DENIED : found);
  }

  private static long forHost(@Nullable List<Rule> rules, String host) {
    long found = 0;
    for (Rule rule : rules == null ? List.<Rule>of() : rules) {
      if (rule.address() == null || rule.address().equals(Acl.address(host))) {
        found |= rule.operations();
      }
    }
    return found;
  }

  private static String commonPrefix(String a, String b) {
    int length = 0;
    while (length < Math.min(a.length(), b.length()) && a.charAt(length) == b.charAt(length)) {
      length++;
    }
    return a.substring(0, length);
  }
}
