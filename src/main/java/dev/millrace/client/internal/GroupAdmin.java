package dev.millrace.client.internal;

import static java.util.stream.Collectors.toMap;

import dev.millrace.client.GroupInfo;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.Position;
import dev.millrace.client.Role;
import dev.millrace.client.internal.common.ClientErrors;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** The blocking calls behind {@link Groups}, which the command line makes too. */
public final class GroupAdmin {
  private record DescribedGroup(String name, GroupState state, List<GroupInfo.Member> members) {}

  private final Admin admin;
  private final TopicAdmin topics;
  private final OffsetLookup offsets;

  public GroupAdmin(Admin admin) {
    this.admin = admin;
    topics = new TopicAdmin(admin);
    offsets = new OffsetLookup(admin);
  }

  public List<String> list() {
    return ClientErrors.join(admin.listGroups().all()).stream()
        .map(GroupListing::groupId)
        .distinct()
        .sorted()
        .toList();
  }

  public GroupInfo describe(String group) {
    return describeAll(List.of(group)).stream()
        .findFirst()
        .orElseThrow(() -> new MillraceException(Code.UNKNOWN_GROUP, noGroup(group)));
  }

  /** In order of name, and without deleted groups. A few requests serve any number of groups. */
  public List<GroupInfo> describeAll(Collection<String> groups) {
    List<DescribedGroup> describedGroups = new ArrayList<>();
    new TreeMap<>(admin.describeConsumerGroups(groups).describedGroups())
        .forEach((name, future) -> described(name, future).ifPresent(describedGroups::add));
    var committed =
        ClientErrors.join(
            admin
                .listConsumerGroupOffsets(
                    describedGroups.stream()
                        .collect(
                            toMap(DescribedGroup::name, all -> new ListConsumerGroupOffsetsSpec())))
                .all());
    Set<String> names = new HashSet<>();
    committed
        .values()
        .forEach(each -> each.keySet().forEach(partition -> names.add(partition.topic())));
    describedGroups.forEach(
        each -> owners(each).keySet().forEach(partition -> names.add(partition.topic())));
    List<TopicPartition> readable = TopicAdmin.withLeader(topics.findAll(names));
    Map<TopicPartition, Long> starts = offsets.starts(readable);
    Map<TopicPartition, Long> ends = offsets.ends(readable);
    return describedGroups.stream()
        .map(each -> info(each, committed.getOrDefault(each.name(), Map.of()), starts, ends))
        .toList();
  }

  public Map<Integer, Long> seek(String group, String topic, Position position) {
    TopicDescription found = topics.find(topic);
    OffsetLookup.checkPartitions(found, position);
    Map<TopicPartition, Long> wanted = offsets.resolve(TopicAdmin.partitions(found), position);
    commit(group, wanted);
    return Collections.unmodifiableMap(OffsetLookup.byNumber(wanted));
  }

  public void commit(String group, Map<TopicPartition, Long> wanted) {
    try {
      ClientErrors.join(
          admin.alterConsumerGroupOffsets(group, OffsetLookup.toCommit(wanted)).all());
    } catch (MillraceException e) {
      throw e.getCause() instanceof UnknownMemberIdException || e.code() == Code.NOT_OWNER
          ? new MillraceException(Code.GROUP_IN_USE, inUse(group), e.getCause())
          : e;
    }
  }

  public void delete(String group) {
    try {
      ClientErrors.join(
          admin.deleteConsumerGroups(List.of(group)).all(), Code.GROUP_IN_USE, inUse(group));
    } catch (MillraceException e) {
      throw e.code() == Code.UNKNOWN_GROUP
          ? new MillraceException(e.code(), noGroup(group), e.getCause())
          : e;
    }
  }

  private static String inUse(String group) {
    return "Group '" + group + "' has members; stop them first";
  }

  private Optional<DescribedGroup> described(
      String name, KafkaFuture<ConsumerGroupDescription> future) {
    try {
      ConsumerGroupDescription group = ClientErrors.join(future);
      return group.groupState() == GroupState.DEAD
          ? Optional.empty()
          : Optional.of(described(name, group.groupState(), group.members(), true));
    } catch (MillraceException e) {
      if (e.code() == Code.UNKNOWN_GROUP) {
        return Optional.empty();
      }
      if (!(e.getCause() instanceof IllegalArgumentException)) {
        throw e;
      }
    }
    // Its members share something other than partitions, as Kafka Connect's workers do.
    return ClientErrors.join(admin.describeClassicGroups(List.of(name)).all()).values().stream()
        .map(
            group ->
                described(name, GroupState.parse(group.state().toString()), group.members(), false))
        .findFirst();
  }

  private static DescribedGroup described(
      String name, GroupState state, Collection<MemberDescription> members, boolean areConsumers) {
    return new DescribedGroup(
        name,
        state,
        members.stream()
            .map(each -> member(each, areConsumers ? role(each, state) : Role.ACTIVE))
            .sorted(
                Comparator.comparing(GroupInfo.Member::name).thenComparing(GroupInfo.Member::id))
            .toList());
  }

  static Role role(MemberDescription member, GroupState state) {
    if (!member.assignment().topicPartitions().isEmpty()) {
      return Role.ACTIVE;
    }
    boolean hasPendingAssignment =
        member
            .targetAssignment()
            .map(target -> !target.topicPartitions().isEmpty())
            .orElse(state != GroupState.STABLE);
    return hasPendingAssignment ? Role.JOINING : Role.STANDBY;
  }

  private static GroupInfo.Member member(MemberDescription member, Role role) {
    Map<String, List<Integer>> assigned = new TreeMap<>();
    for (TopicPartition each : member.assignment().topicPartitions()) {
      assigned.computeIfAbsent(each.topic(), unused -> new ArrayList<>()).add(each.partition());
    }
    assigned.replaceAll((topic, numbers) -> numbers.stream().sorted().toList());
    return new GroupInfo.Member(
        member.consumerId(),
        member.groupInstanceId().orElse(member.clientId()),
        member.host().replaceFirst("^/", ""),
        role,
        Collections.unmodifiableMap(assigned));
  }

  private static Map<TopicPartition, String> owners(DescribedGroup described) {
    Map<TopicPartition, String> owners = new HashMap<>();
    for (GroupInfo.Member member : described.members()) {
      member
          .partitions()
          .forEach(
              (topic, numbers) ->
                  numbers.forEach(n -> owners.put(new TopicPartition(topic, n), member.id())));
    }
    return owners;
  }

  private static GroupInfo info(
      DescribedGroup described,
      Map<TopicPartition, OffsetAndMetadata> committed,
      Map<TopicPartition, Long> starts,
      Map<TopicPartition, Long> ends) {
    Map<TopicPartition, String> owners = owners(described);
    Set<TopicPartition> all = new TreeSet<>(TopicAdmin.IN_ORDER);
    all.addAll(owners.keySet());
    all.addAll(committed.keySet());
    List<GroupInfo.Partition> partitions = new ArrayList<>();
    for (TopicPartition each : all) {
      OffsetAndMetadata stored = committed.get(each);
      Long offset = stored == null ? null : stored.offset();
      Long end = ends.get(each);
      Long lag =
          offset == null || end == null
              ? null
              : Math.max(0, end - Math.max(offset, starts.getOrDefault(each, 0L)));
      partitions.add(
          new GroupInfo.Partition(
              each.topic(), each.partition(), owners.get(each), offset, end, lag));
    }
    return new GroupInfo(
        described.name(),
        described.state().toString(),
        described.members(),
        List.copyOf(partitions));
  }

  private static String noGroup(String group) {
    return "There is no group '" + group + "'";
  }
}
