package dev.millrace.group.assigned;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.MemberDescription;
import dev.millrace.group.api.MemberDescription.Kind;
import dev.millrace.group.api.WebRequest;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.News;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Holding;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A WebSocket subscription. Its node always has a poll waiting, so it takes its steps at once.
 * Nothing of it is stored: it lasts no longer than this coordinator.
 */
final class WebMember implements Member {
  private static final long REVOKE_MS = 5_000;

  /** The member's own count runs out first, so that it has stopped before another starts. */
  private static final long LEASE_MS = WebRequest.LEASE_MS + 2_000;

  /** Short, since it delivers nothing before it polls, and its node may have given it up. */
  private static final long FIRST_POLL_MS = 3_000;

  private final String id;
  private final Enter entry;
  private final World world;
  private final Handover handover;
  private final Function<PartitionId, OptionalLong> committed;
  private final Alarm lease;
  private final Alarm pollEnd;
  private final Alarm revocation;
  private final Map<Integer, Long> commitSequences = new HashMap<>();

  /** The decision by which it gained each partition that it holds. */
  private final Map<PartitionId, Long> gainedBy = new HashMap<>();

  private long releaseSequence;
  private Holding holding = Holding.NOTHING;
  private long version;
  private long decision;
  private @Nullable Reply<News> poll;

  WebMember(
      String id,
      Enter entry,
      World world,
      Handover handover,
      Function<PartitionId, OptionalLong> committed,
      Consumer<WebMember> onLapse) {
    this.id = id;
    this.entry = entry;
    this.world = world;
    this.handover = handover;
    this.committed = committed;
    lease = world.alarms().create(() -> onLapse.accept(this));
    pollEnd = world.alarms().create(this::answerPoll);
    revocation = world.alarms().create(this::release);
    lease.setIn(FIRST_POLL_MS);
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public Holding holding() {
    return holding;
  }

  Enter entry() {
    return entry;
  }

  void poll(long seenVersion, Reply<News> reply) {
    answerPoll();
    poll = reply;
    lease.setIn(LEASE_MS);
    if (seenVersion != version) {
      answerPoll();
      return;
    }
    pollEnd.setIn(WebRequest.POLL_MS);
    // Only now is it certain that the member has stopped delivering what was revoked.
    if (holding.isRevoking() && !revocation.isSet()) {
      revocation.setIn(REVOKE_MS);
    }
  }

  /** Whether nothing that the member sent later, nor this itself, has been stored there. */
  boolean isNews(Progress progress, int partition) {
    return progress.sequence() > commitSequences.getOrDefault(partition, 0L);
  }

  boolean hasHeldSince(PartitionId partition, long sinceDecision) {
    return gainedBy.getOrDefault(partition, Long.MAX_VALUE) <= sinceDecision;
  }

  void stored(Progress progress) {
    progress
        .offsets()
        .keySet()
        .forEach(index -> commitSequences.merge(index, progress.sequence(), Math::max));
    if (progress.release() && progress.sequence() > releaseSequence) {
      releaseSequence = progress.sequence();
      release();
    }
  }

  private void release() {
    revocation.cancel();
    Holding next = handover.next(this, holding.revoking()::equals, 0);
    // Whoever has had no decision yet has nothing to hear again.
    step(next, decision > 0);
    handover.settle();
  }

  @Override
  public void nudge() {
    Holding next = handover.next(this, lost -> false, 0);
    // A newcomer whose partitions are on their way is no standby, and must not be told so.
    step(next, decision == 0 && handover.isOnTarget(this));
  }

  void end(Refusal why) {
    lease.cancel();
    pollEnd.cancel();
    revocation.cancel();
    if (poll != null) {
      poll.refuse(why);
    }
  }

  @Override
  public MemberDescription describe() {
    String topic = requireNonNullElse(world.catalog().nameOf(entry.topicId()), "");
    return new MemberDescription(
        id,
        entry.name(),
        Kind.WEB,
        requireNonNullElse(entry.name(), "web"),
        entry.clientHost(),
        handover.roleOf(this),
        Handover.sorted(holding.all()),
        handover.detailOf(this, 0, null, List.of(topic), ""));
  }

  private void step(Holding next, boolean announce) {
    boolean decided = announce || !next.all().equals(holding.all());
    if (decided || !next.equals(holding)) {
      handover.moved(this, holding, next);
      holding = next;
      decision += decided ? 1 : 0;
      gainedBy.keySet().retainAll(next.all());
      next.all().forEach(partition -> gainedBy.putIfAbsent(partition, decision));
      version++;
      answerPoll();
    }
  }

  private void answerPoll() {
    if (poll == null) {
      return;
    }
    Map<Integer, Long> offsets = new TreeMap<>();
    holding
        .all()
        .forEach(each -> committed.apply(each).ifPresent(at -> offsets.put(each.index(), at)));
    poll.answer(
        new News(version, decision, indexes(holding.all()), indexes(holding.revoking()), offsets));
    poll = null;
    pollEnd.cancel();
  }

  private static List<Integer> indexes(Set<PartitionId> partitions) {
    return partitions.stream().map(PartitionId::index).sorted().toList();
  }
}
