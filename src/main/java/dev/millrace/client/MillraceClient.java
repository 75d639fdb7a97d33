package dev.millrace.client;

import dev.millrace.client.internal.DefaultMillraceClient;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.streams.WriteStream;
import java.util.Optional;

/**
 * Sends and reads records, and manages topics and groups.
 *
 * <p>No method blocks, and any thread may call any of them, so one client can serve a whole
 * program. A future completes on its caller's Vert.x context, and fails with a {@link
 * MillraceException}. Lost connections and changes of leader are ridden out.
 */
public interface MillraceClient {
  /** Connects to {@code HOST:PORT[,...]} with the default options. */
  static Future<MillraceClient> connect(Vertx vertx, String servers) {
    return connect(vertx, new ClientOptions().setServers(servers));
  }

  /** Succeeds once a broker has answered and taken the credentials, or fails with the reason. */
  static Future<MillraceClient> connect(Vertx vertx, ClientOptions options) {
    return DefaultMillraceClient.connect(vertx, new ClientOptions(options));
  }

  /**
   * Stores a record on every in-sync replica, once however often it is retried. A partition's
   * records are stored in the order of the calls.
   *
   * <p>Fails with {@code QUEUE_FULL} while 64 MiB are unanswered. A {@link #writer} holds its
   * source back instead.
   */
  Future<Place> send(String topic, NewRecord record);

  /** Sends with back-pressure. Its {@code end()} waits for every write, and fails if any did. */
  WriteStream<NewRecord> writer(String topic);

  /** Reads the records that are stored from now on. */
  default Future<Subscription> subscribe(String topic) {
    return subscribe(topic, new SubscribeOptions());
  }

  /**
   * Succeeds once the start is fixed, or the group is joined. The subscription calls its handlers
   * on this caller's context. Subscribing never creates a topic.
   */
  Future<Subscription> subscribe(String topic, SubscribeOptions options);

  /**
   * A key's newest record, or none if it was deleted or never written. It sees every write that was
   * acknowledged before the call.
   */
  Future<Optional<StoredRecord>> get(String topic, Buffer key);

  /** For a key that is this text in UTF-8. */
  default Future<Optional<StoredRecord>> get(String topic, String key) {
    return get(topic, Buffer.buffer(key));
  }

  /** Of all of the topic's keys. */
  default Future<View> view(String topic) {
    return view(topic, new ViewOptions());
  }

  /** Succeeds once the view holds all of its first rows. */
  Future<View> view(String topic, ViewOptions options);

  Topics topics();

  Groups groups();

  /** Closes the subscriptions and views, waits for calls that are under way, and disconnects. */
  Future<Void> close();
}
