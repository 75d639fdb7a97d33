package dev.millrace.group.classic;

import dev.millrace.group.api.ClassicRequest.Offer;
import dev.millrace.group.core.Roster;
import dev.millrace.group.store.Value;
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
final class Members {
  private final Map<String, Member> byId = new LinkedHashMap<>();
  private final Map<String, Member> byInstance = new HashMap<>();
  private final Map<String, Integer> speakers = new HashMap<>();
  private final Set<Member> joining = new HashSet<>();

  Collection<Member> all() {
    return byId.values();
  }

  int size() {
    return byId.size();
  }

  boolean isEmpty() {
    return byId.isEmpty();
  }

  @Nullable Member find(String memberId) {
    return byId.get(memberId);
  }

  @Nullable Member findInstance(@Nullable String instanceId) {
    return byInstance.get(instanceId);
  }

  /** Refuses an id that is unknown, or whose instance id has passed to another member. */
  Member require(String memberId, @Nullable String instanceId) {
    Member member = instanceId == null ? byId.get(memberId) : byInstance.get(instanceId);
    if (member == null) {
      throw Roster.unknownMember(memberId);
    }
    if (instanceId != null && !member.id().equals(memberId)) {
      throw Roster.fencedInstance(instanceId);
    }
    return member;
  }

  void add(Member member) {
    byId.put(member.id(), member);
    if (member.isStatic()) {
      byInstance.put(member.stored().instanceId(), member);
    }
    count(member, 1);
  }

  void update(Member member, Value.ClassicMember changed) {
    count(member, -1);
    member.update(changed);
    count(member, 1);
  }

  void remove(Member member) {
    byId.remove(member.id());
    joining.remove(member);
    byInstance.remove(member.stored().instanceId(), member);
    count(member, -1);
  }

  void noteJoining(Member member) {
    if (member.isJoining()) {
      joining.add(member);
    } else {
      joining.remove(member);
    }
  }

  /** Every join asks, so it must not look at every member. */
  boolean areAllJoining() {
    return joining.size() == size();
  }

  /** Whether everyone, but the member that the offers would replace, speaks one of them. */
  boolean canAgreeWith(List<Offer> offers, @Nullable Member replaced) {
    int others = size() - (replaced == null ? 0 : 1);
    Set<String> own = replaced == null ? Set.of() : new HashSet<>(replaced.protocols());
    return offers.stream()
        .map(Offer::protocol)
        .anyMatch(name -> speakers.getOrDefault(name, 0) - (own.contains(name) ? 1 : 0) == others);
  }

  /** Each member votes for its favourite of those that all speak. The oldest breaks a tie. */
  String chooseProtocol() {
    Map<String, Integer> votes = new LinkedHashMap<>();
    for (Member member : all()) {
      member.protocols().stream()
          .filter(name -> speakers.getOrDefault(name, 0) == size())
          .findFirst()
          .ifPresent(name -> votes.merge(name, 1, Integer::sum));
    }
    return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  int longestRebalanceTimeoutMs() {
    return all().stream().mapToInt(member -> member.stored().rebalanceTimeoutMs()).max().orElse(0);
  }

  private void count(Member member, int change) {
    for (String protocol : member.protocols()) {
      speakers.merge(protocol, change, (was, more) -> was + more == 0 ? null : was + more);
    }
  }
}
