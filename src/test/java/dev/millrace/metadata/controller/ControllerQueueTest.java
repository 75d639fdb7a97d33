package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.ManualLoop;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataChange.ProducerIdsAllocated;
import dev.millrace.metadata.MetadataChange.VersionReached;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.controller.ControllerRequest.ControllerResult;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ControllerQueueTest {
  private final MetadataView view = new MetadataView();
  private final List<List<MetadataChange>> entries = new ArrayList<>();

  private boolean isDeposed;

  private final ManualLoop loop = new ManualLoop();

  private final ControllerQueue queue =
      new ControllerQueue(
          loop,
          1,
          view,
          new MetadataLog() {
            @Override
            public Future<Boolean> append(List<MetadataChange> entry) {
              if (isDeposed) {
                return Future.failedFuture(
                    new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "Alone"));
              }
              entries.add(entry);
              return Future.succeededFuture(view.apply(entry));
            }

            @Override
            public QuorumStatus describeQuorum(long nowMs) {
              throw new UnsupportedOperationException();
            }
          });

  @BeforeEach
  void becomeActive() {
    view.setController(OptionalInt.of(1));
  }

  @Test
  void aRequestThatBreaksAnInvariantStoresNothingAndSparesItsBatch() {
    Future<ControllerResult<Long>> before = queue.submit(delta -> allocate(delta, 10));
    Future<ControllerResult<Long>> faulty =
        queue.submit(delta -> allocate(delta, 100) + allocate(delta, -1));
    Future<ControllerResult<Long>> after = queue.submit(delta -> allocate(delta, 1000));

    loop.pass(1);

    assertThat(faulty.cause())
        .isInstanceOf(BrokerException.class)
        .hasMessageEndingWith("the next producer id never goes back");
    assertThat(before.result()).isEqualTo(new ControllerResult<>(0L, 1));
    assertThat(after.result()).isEqualTo(new ControllerResult<>(10L, 1));
    assertThat(entries)
        .containsExactly(
            List.of(
                new VersionReached(1),
                new ProducerIdsAllocated(10),
                new ProducerIdsAllocated(1010)));
  }

  @Test
  void theQueueGoesOnAfterABatchThatWasRefusedWhole() {
    Future<ControllerResult<Long>> faulty = queue.submit(delta -> allocate(delta, -1));
    loop.pass(1);
    assertThat(faulty.failed()).isTrue();
    assertThat(entries).isEmpty();

    Future<ControllerResult<Long>> next = queue.submit(delta -> allocate(delta, 1));
    loop.pass(1);

    assertThat(next.succeeded()).isTrue();
  }

  @Test
  void onlyAControllerThatStillHasAMajorityConfirmsTheVersion() {
    queue.submit(delta -> allocate(delta, 1));
    loop.pass(1);
    Future<ControllerResult<Long>> confirmed = queue.confirmedVersion();
    loop.pass(1);
    assertThat(confirmed.result().value()).isEqualTo(1);
    assertThat(view.current().version()).isEqualTo(1);

    int stored = entries.size();
    confirmed = queue.confirmedVersion();
    loop.pass(1);
    assertThat(confirmed.succeeded()).isTrue();
    assertThat(entries).hasSize(stored);

    isDeposed = true;
    loop.pass(500);
    Future<ControllerResult<Long>> stale = queue.confirmedVersion();
    loop.pass(1);

    assertThat(BrokerException.of(stale.cause()).code()).isEqualTo(ErrorCode.NOT_CONTROLLER);
  }

  private static long allocate(MetadataDelta delta, int count) {
    long first = delta.metadata().nextProducerId();
    delta.apply(new ProducerIdsAllocated(first + count));
    return first;
  }
}
