package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Fetch;
import dev.millrace.broker.Fetched;
import dev.millrace.bus.Loop;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Chunk;
import dev.millrace.partition.PartitionRequest.Position;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the end of one topic once for the whole node, in rounds, and hands each round to the feeds
 * that follow it. A quiet topic's record goes out at once, and a busy one's rounds keep a {@link
 * Pace}.
 */
final class Tail {
  private static final Fetch.Limits LIMITS =
      new Fetch.Limits(4 * Stretch.READ_BYTES, 1, 10_000, true);

  private static final class Followed {
    final PartitionId partition;
    final Set<Feed> feeds = new HashSet<>();
    long offset;

    Followed(PartitionId partition, long offset) {
      this.partition = partition;
      this.offset = offset;
    }
  }

  private final Broker broker;
  private final Loop loop;
  private final Runnable onUnused;
  private final Map<PartitionId, Followed> followed = new LinkedHashMap<>();
  private Pace pace = Pace.AT_ONCE;
  private @Nullable Fetch fetch;

  Tail(Broker broker, Runnable onUnused) {
    this.broker = broker;
    this.onUnused = onUnused;
    loop = broker.loop();
    loop.endOfTurn(this::round);
  }

  void follow(Feed feed, PartitionId partition, long offset) {
    Followed known = followed.get(partition);
    if (known == null) {
      known = new Followed(partition, offset);
      followed.put(partition, known);
      hurry();
    } else if (known.offset > offset) {
      feed.post(List.of(new LiveSpan(Span.emptyAt(partition, known.offset))), pace, readers -> {});
    }
    known.feeds.add(feed);
  }

  void unfollow(Feed feed, PartitionId partition) {
    Followed known = followed.get(partition);
    if (known != null && known.feeds.remove(feed) && known.feeds.isEmpty()) {
      followed.remove(partition);
      if (followed.isEmpty()) {
        hurry();
      }
    }
  }

  private void hurry() {
    if (fetch != null) {
      fetch.hurry();
    }
  }

  private void round() {
    if (followed.isEmpty()) {
      onUnused.run();
      return;
    }
    List<Followed> asked = List.copyOf(followed.values());
    // Each reader has been let in under its own name before it follows a tail.
    fetch = broker.reads().fetch(Principal.NODE, asked.stream().map(Tail::want).toList(), LIMITS);
    fetch
        .result()
        .onComplete(
            result -> {
              fetch = null;
              long beganMs = loop.steadyMs();
              if (result.succeeded()) {
                decode(asked, result.result())
                    .compose(this::handOut)
                    .onSuccess(next -> pause(beganMs, next));
              } else {
                asked.forEach(this::giveUp);
                round();
              }
            });
  }

  private static Fetch.Want want(Followed each) {
    return new Fetch.Want(
        new Position(each.partition, PartitionRequest.ANY_EPOCH, each.offset), Stretch.READ_BYTES);
  }

  /** One partition after another, and no further once the round holds enough. */
  private Future<Map<Followed, Stretch>> decode(List<Followed> asked, List<Fetched> fetched) {
    Map<Followed, Chunk> chunks = new LinkedHashMap<>();
    for (int i = 0; i < asked.size(); i++) {
      if (fetched.get(i) instanceof Fetched.Records records) {
        if (records.chunk().nextOffset() > asked.get(i).offset) {
          chunks.put(asked.get(i), records.chunk());
        } else {
          records.release();
        }
      } else {
        giveUp(asked.get(i));
      }
    }
    if (chunks.isEmpty()) {
      return Future.succeededFuture(Map.of());
    }
    return loop.computeWorkers()
        .run(() -> decodeAll(chunks))
        .otherwise(
            failure -> {
              chunks.keySet().forEach(this::giveUp);
              return Map.of();
            });
  }

  private static Map<Followed, Stretch> decodeAll(Map<Followed, Chunk> chunks) throws IOException {
    Map<Followed, Stretch> stretches = new LinkedHashMap<>();
    var unread = new ArrayDeque<>(chunks.entrySet());
    try {
      for (long bytes = 0; bytes < Feed.MAX_WAITING_BYTES && !unread.isEmpty(); ) {
        Map.Entry<Followed, Chunk> next = unread.remove();
        Followed each = next.getKey();
        Stretch stretch = Stretch.decode(each.partition, each.offset, next.getValue());
        stretches.put(each, stretch);
        bytes += stretch.bytes();
      }
      return stretches;
    } finally {
      unread.forEach(left -> left.getValue().payload().release());
    }
  }

  /**
   * Completes, with the pace that suits their readers, once every feed's loop has had time to take
   * the round.
   */
  private Future<Pace> handOut(Map<Followed, Stretch> stretches) {
    Map<Feed, List<LiveSpan>> rounds = new HashMap<>();
    stretches.forEach(
        (each, stretch) -> {
          each.offset = stretch.next();
          List<LiveSpan> spans = stretch.spans().stream().map(LiveSpan::new).toList();
          each.feeds.forEach(
              feed -> rounds.computeIfAbsent(feed, unused -> new ArrayList<>()).addAll(spans));
          // To the back, so that one busy partition does not fill every round.
          if (followed.remove(each.partition, each)) {
            followed.put(each.partition, each);
          }
        });
    List<Future<Integer>> taken = new ArrayList<>();
    rounds.forEach(
        (feed, spans) -> {
          Promise<Integer> readers = Promise.promise();
          feed.post(spans, pace, count -> loop.execute(() -> readers.complete(count)));
          taken.add(readers.future());
        });
    return Future.all(taken)
        .map(
            unused ->
                Pace.of(
                    taken.stream().mapToInt(Future::result).sum(), taken.size(), followed.size()));
  }

  private void pause(long beganMs, Pace next) {
    pace = next;
    long leftMs = beganMs + pace.roundMs() - loop.steadyMs();
    if (leftMs > 0) {
      loop.after(leftMs, this::round);
    } else {
      loop.endOfTurn(this::round);
    }
  }

  /** Its readers then read for themselves, and so each learns what is wrong or rides it out. */
  private void giveUp(Followed each) {
    if (followed.remove(each.partition, each)) {
      each.feeds.forEach(feed -> feed.postLoss(each.partition));
    }
  }
}
