package dev.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.GroupInfo;
import dev.millrace.client.Groups;
import dev.millrace.client.Position;
import dev.millrace.client.TopicInfo;
import dev.millrace.client.TopicOptions;
import dev.millrace.client.Topics;
import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.client.internal.common.VertxFutures;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;

/** Runs the blocking admin calls on a few threads of their own. */
final class AsyncAdmin {
  private static final int THREADS = 4;
  private static final int MAX_WAITING = 10_000;

  private final Vertx vertx;
  private final TopicAdmin topics;
  private final GroupAdmin groups;
  private final ExecutorService pool = DaemonThreads.pool("millrace-admin", THREADS, MAX_WAITING);

  AsyncAdmin(Vertx vertx, Admin admin, ClientOptions options) {
    this.vertx = vertx;
    topics = new TopicAdmin(admin);
    groups = new GroupAdmin(admin, options);
  }

  Topics topics() {
    return new Topics() {
      @Override
      public Future<List<String>> list() {
        return call(() -> topics.list(false));
      }

      @Override
      public Future<Void> create(String topic, TopicOptions options) {
        var copy = new TopicOptions(options);
        return run(() -> topics.create(topic, copy));
      }

      @Override
      public Future<TopicInfo> describe(String topic) {
        return call(() -> topics.describe(topic));
      }

      @Override
      public Future<Void> grow(String topic, int partitions) {
        return run(() -> topics.grow(topic, partitions));
      }

      @Override
      public Future<Void> set(String topic, Map<String, String> settings) {
        Map<String, String> copy = Map.copyOf(settings);
        return run(() -> topics.change(topic, copy, Set.of()));
      }

      @Override
      public Future<Void> unset(String topic, Set<String> settings) {
        Set<String> copy = Set.copyOf(settings);
        return run(() -> topics.change(topic, Map.of(), copy));
      }

      @Override
      public Future<Void> delete(String topic) {
        return run(() -> topics.delete(topic));
      }
    };
  }

  Groups groups() {
    return new Groups() {
      @Override
      public Future<List<String>> list() {
        return call(groups::list);
      }

      @Override
      public Future<GroupInfo> describe(String group) {
        return call(() -> groups.describe(group));
      }

      @Override
      public Future<Map<Integer, Long>> seek(String group, String topic, Position position) {
        return call(() -> groups.seek(group, topic, position));
      }

      @Override
      public Future<Void> delete(String group) {
        return run(() -> groups.delete(group));
      }
    };
  }

  void shutdown() {
    pool.shutdown();
  }

  /** Blocks until the accepted calls have completed, or the timeout has passed. */
  void awaitTermination(Duration timeout) throws InterruptedException {
    pool.awaitTermination(timeout.toMillis(), MILLISECONDS);
  }

  private Future<Void> run(Runnable work) {
    return call(() -> {
          work.run();
          return true;
        })
        .mapEmpty();
  }

  private <T> Future<T> call(Supplier<T> work) {
    return VertxFutures.onCallerContext(vertx, DaemonThreads.submit(pool, work));
  }
}
