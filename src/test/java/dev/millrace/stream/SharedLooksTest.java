package dev.millrace.stream;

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

class SharedLooksTest {
  private final List<Promise<Look>> looks = new ArrayList<>();
  private final SharedLooks shared = new SharedLooks();
  private final UUID topicId = UUID.randomUUID();

  @Test
  void allWhoComeDuringOneLookShareTheNext() {
    Future<Look> first = ask();
    List<Future<Look>> later = Stream.generate(() -> ask()).limit(100).toList();

    looks.get(0).complete(new Look(at(1)));
    assertThat(later).noneMatch(Future::isComplete);
    looks.get(1).complete(new Look(at(2)));

    assertThat(first.result().start()).isEqualTo(at(1));
    assertThat(later).allMatch(each -> each.result().start().equals(at(2)));
    assertThat(looks).hasSize(2);
  }

  @Test
  void aLookInOneUsersNameIsNotSharedWithAnother() {
    ask(Principal.ANONYMOUS);
    Future<Look> other = ask(Principal.NODE);

    looks.get(1).complete(new Look(at(2)));

    assertThat(other.result().start()).isEqualTo(at(2));
  }

  @Test
  void aFailedLookIsNotRemembered() {
    ask();
    looks.get(0).fail("no leader");

    assertThat(ask().isComplete()).isFalse();
    assertThat(looks).hasSize(2);
  }

  private Future<Look> ask() {
    return ask(Principal.NODE);
  }

  private Future<Look> ask(Principal asker) {
    return shared.next(
        asker,
        topicId,
        1,
        new From.Latest(),
        () -> {
          looks.add(Promise.promise());
          return looks.get(looks.size() - 1).future();
        });
  }

  private static Start at(long offset) {
    var offsets = new TreeMap<>(Map.of(0, offset));
    return new Start(offsets, offsets, false);
  }
}
