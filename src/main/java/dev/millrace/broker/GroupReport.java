package dev.millrace.broker;

import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.Bounds;
import dev.millrace.partition.PartitionRequest.Status;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A group, and how far it has read. */
public record GroupReport(GroupDescription group, Metadata metadata, List<Standing> standings) {
  /** A partition that the group holds or has committed in. {@code log} may have failed. */
  public record Standing(
      String topic,
      int index,
      @Nullable Long committed,
      @Nullable String member,
      Future<Bounds> log) {
    /** What is left to read, which leaves out what retention has removed. */
    public long lag() {
      long next = Math.max(committed == null ? 0 : committed, log.result().startOffset());
      return Math.max(0, log.result().lastStableOffset() - next);
    }
  }

  /** Reports that are given the same {@code logs} ask each partition once. */
  public static Future<GroupReport> of(
      Broker broker, Principal who, String groupId, Map<PartitionId, Future<Bounds>> logs) {
    return broker
        .groups()
        .describe(who, groupId)
        .compose(
            group -> {
              Metadata metadata = broker.topics().metadata(who);
              Map<PartitionId, Long> committed = group.committed();
              List<Standing> standings = new ArrayList<>();
              holders(group)
                  .forEach(
                      (partition, holder) -> {
                        Topic topic = metadata.find(partition.topicId());
                        if (topic != null) {
                          Future<Bounds> log =
                              logs.computeIfAbsent(
                                  partition,
                                  id -> broker.reads().status(who, id).map(Status::bounds));
                          Long offset = committed.get(partition);
                          standings.add(
                              new Standing(topic.name(), partition.index(), offset, holder, log));
                        }
                      });
              standings.sort(Comparator.comparing(Standing::topic).thenComparing(Standing::index));
              return Future.join(standings.stream().map(Standing::log).toList())
                  .transform(
                      unused ->
                          Future.succeededFuture(new GroupReport(group, metadata, standings)));
            });
  }

  public long standbys() {
    return group.members().stream()
        .filter(member -> member.role() == MemberDescription.Role.STANDBY)
        .count();
  }

  private static Map<PartitionId, @Nullable String> holders(GroupDescription group) {
    Map<PartitionId, @Nullable String> holders = new HashMap<>();
    group.offsets().forEach(offset -> holders.put(offset.partition(), null));
    for (MemberDescription member : group.members()) {
      member.partitions().forEach(held -> holders.put(held, member.id()));
    }
    return holders;
  }
}
