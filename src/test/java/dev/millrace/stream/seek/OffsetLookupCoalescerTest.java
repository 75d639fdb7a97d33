package dev.millrace.stream.seek;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OffsetLookupCoalescerTest {
  private final List<Promise<SharedStartOffsets>> lookups = new ArrayList<>();
  private final OffsetLookupCoalescer coalescer = new OffsetLookupCoalescer();
  private final UUID topicId = UUID.randomUUID();

  @Test
  void allWhoArriveDuringOneLookupShareTheNext() {
    Future<SharedStartOffsets> first = submit();
    List<Future<SharedStartOffsets>> later = Stream.generate(() -> submit()).limit(100).toList();

    lookups.get(0).complete(new SharedStartOffsets(at(1), Map.of()));
    assertThat(later).noneMatch(Future::isComplete);
    lookups.get(1).complete(new SharedStartOffsets(at(2), Map.of()));

    assertThat(first.result().start()).isEqualTo(at(1));
    assertThat(later).allMatch(each -> each.result().start().equals(at(2)));
    assertThat(lookups).hasSize(2);
  }

  @Test
  void oneUsersLookupIsNotSharedWithAnother() {
    submit(Principal.ANONYMOUS);
    Future<SharedStartOffsets> other = submit(Principal.NODE);

    lookups.get(1).complete(new SharedStartOffsets(at(2), Map.of()));

    assertThat(other.result().start()).isEqualTo(at(2));
  }

  @Test
  void aFailedLookupIsNotRemembered() {
    submit();
    lookups.get(0).fail("no leader");

    assertThat(submit().isComplete()).isFalse();
    assertThat(lookups).hasSize(2);
  }

  private Future<SharedStartOffsets> submit() {
    return submit(Principal.NODE);
  }

  private Future<SharedStartOffsets> submit(Principal principal) {
    return coalescer.submit(
        principal,
        topicId,
        1,
        new StartPosition.Latest(),
        () -> {
          lookups.add(Promise.promise());
          return lookups.get(lookups.size() - 1).future();
        });
  }

  private static StartOffsets at(long offset) {
    var offsets = new TreeMap<>(Map.of(0, offset));
    return new StartOffsets(offsets, offsets, null);
  }
}
