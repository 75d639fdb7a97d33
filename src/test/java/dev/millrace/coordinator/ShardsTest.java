package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.bus.ForgivingClock;
import dev.millrace.bus.ManualLoop;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.GroupLayout;
import dev.millrace.metadata.Entries;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.partition.Owners;
import io.vertx.core.Future;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The loop never turns, so a shard stays in the middle of loading. */
class ShardsTest {
  private static final String LOG = "log";

  private final ManualLoop loop = new ManualLoop();
  private final MetadataView view = new MetadataView();
  private final Shards<Entry, Idle> shards =
      new Shards<>(
          loop,
          new Courier(loop, new Address(1, "coordinator")),
          view,
          Owners.on(1, 1),
          new Charter<Entry, Idle>(
              "groups",
              LOG,
              1,
              new GroupLayout(),
              new ForgivingClock(loop::steadyMs, loop::nowMs),
              new Quota(1000, "the limit"),
              tenure -> new Idle()));

  @Test
  void whenAShardMovesAListingIsToldToAskAgainAndARequestToLookElsewhere() {
    view.apply(Entries.create(view, LOG, 1));
    Future<List<String>> listing = shards.gather(machine -> List.of("group"));
    Future<String> request = shards.current().get(0).ask((machine, reply) -> reply.answer("yes"));
    assertThat(listing.isComplete()).isFalse();

    view.apply(Entries.move(view, LOG, 2));

    assertThat(shards.gather(machine -> List.of("group")).result()).isEmpty();
    assertThat(Refusal.of(listing.cause()).code())
        .isEqualTo(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    assertThat(Refusal.of(request.cause()).code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
  }

  private static final class Idle implements Machine<Entry> {
    @Override
    public void load(Entry entry) {}

    @Override
    public void start() {}

    @Override
    public void tick() {}

    @Override
    public long nextDueMs() {
      return Alarms.NEVER;
    }
  }
}
