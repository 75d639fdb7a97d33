package dev.millrace.stream;

import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Lets readers that arrive together share one look at a whole topic. A thousand members joining a
 * group on a thousand partitions would else ask a million questions.
 */
final class SharedLooks {
  private record Question(Principal asker, UUID topicId, int partitions, From from) {}

  /** For each look that is under way, the one that follows it if anyone has come meanwhile. */
  private final Map<Question, Optional<Promise<Look>>> underWay = new HashMap<>();

  /** The look begins after this call, so that it sees every write that was answered before. */
  Future<Look> next(
      Principal asker, UUID topicId, int partitions, From from, Supplier<Future<Look>> look) {
    var question = new Question(asker, topicId, partitions, from);
    if (!underWay.containsKey(question)) {
      return begin(question, look);
    }
    Promise<Look> following = underWay.get(question).orElseGet(Promise::promise);
    underWay.put(question, Optional.of(following));
    return following.future();
  }

  private Future<Look> begin(Question question, Supplier<Future<Look>> look) {
    underWay.put(question, Optional.empty());
    return look.get()
        .andThen(
            unused ->
                Objects.requireNonNull(underWay.remove(question))
                    .ifPresent(following -> begin(question, look).onComplete(following)));
  }
}
