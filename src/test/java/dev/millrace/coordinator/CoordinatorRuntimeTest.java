package dev.millrace.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Address;
import dev.millrace.bus.ManualLoop;
import dev.millrace.bus.PauseAwareClock;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupRecordSerde;
import dev.millrace.metadata.MetadataEntries;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.api.PartitionOwners;
import io.vertx.core.Future;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The loop never turns, so a shard stays in the middle of loading. */
class CoordinatorRuntimeTest {
  private static final String LOG = "log";

  private final ManualLoop loop = new ManualLoop();
  private final MetadataView view = new MetadataView();
  private final CoordinatorRuntime<GroupRecord, Idle> runtime =
      new CoordinatorRuntime<>(
          loop,
          new RpcEndpoint(loop, new Address(1, "coordinator")),
          view,
          PartitionOwners.on(1, 1),
          new CoordinatorSpec<GroupRecord, Idle>(
              "groups",
              LOG,
              1,
              new GroupRecordSerde(),
              new PauseAwareClock(loop::monotonicMs, loop::nowMs),
              new MemoryQuota(1000, "the limit"),
              context -> new Idle()));

  @Test
  void whenAShardMovesAListingIsToldToRetryAndARequestToLookElsewhere() {
    view.apply(MetadataEntries.create(view, LOG, 1));
    Future<List<String>> listing = runtime.queryAll(shard -> List.of("group"));
    Future<String> request =
        runtime.runners().get(0).submit((shard, responder) -> responder.respond("yes"));
    assertThat(listing.isComplete()).isFalse();

    view.apply(MetadataEntries.move(view, LOG, 2));

    assertThat(runtime.queryAll(shard -> List.of("group")).result()).isEmpty();
    assertThat(BrokerException.of(listing.cause()).code())
        .isEqualTo(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    assertThat(BrokerException.of(request.cause()).code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
  }

  private static final class Idle implements CoordinatorShard<GroupRecord> {
    @Override
    public void onLostRecords(String description) {}

    @Override
    public void replayDoubtful(GroupRecord entry) {}

    @Override
    public void replay(GroupRecord entry) {}

    @Override
    public void onLoaded() {}

    @Override
    public void tick() {}

    @Override
    public long nextDueMs() {
      return TimerQueue.NEVER;
    }
  }
}
