package dev.millrace.group.classic;

import dev.millrace.group.api.ClassicGroupRequest.MemberProtocol;
import dev.millrace.group.common.GroupMembership;
import dev.millrace.group.store.GroupValue;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A classic group's members, in order of arrival, and the protocols that they have in common. */
final class ClassicGroupMembers {
  private final Map<String, ClassicGroupMember> byId = new LinkedHashMap<>();
  private final Map<String, ClassicGroupMember> byInstance = new HashMap<>();
  private final Map<String, Integer> supporters = new HashMap<>();
  private final Set<ClassicGroupMember> joining = new HashSet<>();

  Collection<ClassicGroupMember> all() {
    return byId.values();
  }

  int size() {
    return byId.size();
  }

  boolean isEmpty() {
    return byId.isEmpty();
  }

  @Nullable ClassicGroupMember find(String memberId) {
    return byId.get(memberId);
  }

  @Nullable ClassicGroupMember findInstance(@Nullable String instanceId) {
    return byInstance.get(instanceId);
  }

  /** Refuses an id that is unknown, or whose instance id has passed to another member. */
  ClassicGroupMember require(String memberId, @Nullable String instanceId) {
    ClassicGroupMember member =
        instanceId == null ? byId.get(memberId) : byInstance.get(instanceId);
    if (member == null) {
      throw GroupMembership.unknownMember(memberId);
    }
    if (instanceId != null && !member.id().equals(memberId)) {
      throw GroupMembership.fencedInstance(instanceId);
    }
    return member;
  }

  void add(ClassicGroupMember member) {
    byId.put(member.id(), member);
    if (member.isStatic()) {
      byInstance.put(member.stored().instanceId(), member);
    }
    count(member, 1);
  }

  void update(ClassicGroupMember member, GroupValue.ClassicMember changed) {
    count(member, -1);
    member.update(changed);
    count(member, 1);
  }

  void remove(ClassicGroupMember member) {
    byId.remove(member.id());
    joining.remove(member);
    byInstance.remove(member.stored().instanceId(), member);
    count(member, -1);
  }

  void updateJoining(ClassicGroupMember member) {
    if (member.isJoining()) {
      joining.add(member);
    } else {
      joining.remove(member);
    }
  }

  /** Runs on every join, so it must not visit every member. */
  boolean areAllJoining() {
    return joining.size() == size();
  }

  /** Whether one of the protocols is supported by all members other than {@code replaced}. */
  boolean supportsAnyOf(List<MemberProtocol> protocols, @Nullable ClassicGroupMember replaced) {
    int others = size() - (replaced == null ? 0 : 1);
    Set<String> own = replaced == null ? Set.of() : new HashSet<>(replaced.protocolNames());
    return protocols.stream()
        .map(MemberProtocol::protocol)
        .anyMatch(
            name -> supporters.getOrDefault(name, 0) - (own.contains(name) ? 1 : 0) == others);
  }

  /**
   * Each member votes for its preferred protocol among those that all support. The oldest member
   * breaks a tie.
   */
  String selectProtocol() {
    Map<String, Integer> votes = new LinkedHashMap<>();
    for (ClassicGroupMember member : all()) {
      member.protocolNames().stream()
          .filter(name -> supporters.getOrDefault(name, 0) == size())
          .findFirst()
          .ifPresent(name -> votes.merge(name, 1, Integer::sum));
    }
    return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  int maxRebalanceTimeoutMs() {
    return all().stream().mapToInt(member -> member.stored().rebalanceTimeoutMs()).max().orElse(0);
  }

  private void count(ClassicGroupMember member, int change) {
    for (String protocol : member.protocolNames()) {
      supporters.merge(
          protocol, change, (count, delta) -> count + delta == 0 ? null : count + delta);
    }
  }
}
