package dev.millrace.stream.seek;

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
 * Lets subscribers that arrive together share one lookup of a whole topic's offsets. A thousand
 * members joining a group on a thousand partitions would otherwise send a million requests.
 */
final class OffsetLookupCoalescer {
  private record Key(Principal principal, UUID topicId, int partitions, StartPosition from) {}

  /** For each lookup in flight, the one queued behind it if any caller has arrived meanwhile. */
  private final Map<Key, Optional<Promise<SharedStartOffsets>>> inFlight = new HashMap<>();

  /** The lookup starts after this call, so that it sees every write acknowledged before. */
  Future<SharedStartOffsets> submit(
      Principal principal,
      UUID topicId,
      int partitions,
      StartPosition from,
      Supplier<Future<SharedStartOffsets>> lookup) {
    var key = new Key(principal, topicId, partitions, from);
    if (!inFlight.containsKey(key)) {
      return start(key, lookup);
    }
    Promise<SharedStartOffsets> queued = inFlight.get(key).orElseGet(Promise::promise);
    inFlight.put(key, Optional.of(queued));
    return queued.future();
  }

  private Future<SharedStartOffsets> start(Key key, Supplier<Future<SharedStartOffsets>> lookup) {
    inFlight.put(key, Optional.empty());
    return lookup
        .get()
        .andThen(
            unused ->
                Objects.requireNonNull(inFlight.remove(key))
                    .ifPresent(queued -> start(key, lookup).onComplete(queued)));
  }
}
