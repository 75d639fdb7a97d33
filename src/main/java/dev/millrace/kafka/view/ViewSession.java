package dev.millrace.kafka.view;

import dev.millrace.bus.Loop;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.SubscriptionSink;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.ViewToken;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection's view. It gathers the subscription's output as the messages that a WebSocket
 * would get, until a FetchView takes them.
 */
final class ViewSession implements SubscriptionSink {
  private static final int MAX_RESPONSE_BYTES = 512 << 10;

  /**
   * Between two fetches, so that a live reader need not fall behind, and an idle one holds little.
   */
  private static final int MAX_IDLE_BYTES = 16 << 10;

  private final Loop loop;
  private final ClientSession client;
  private final Subscription subscription;

  /** The next response, still open. Null while it would have no messages. */
  private @Nullable JsonWriter messages;

  private @Nullable Promise<byte[]> fetch;
  private @Nullable Throwable failure;

  ViewSession(Loop loop, ClientSession client, Function<SubscriptionSink, Subscription> open) {
    this.loop = loop;
    this.client = client;
    subscription = open.apply(this);
    client.authentication().onRenewed(() -> subscription.renew(client.principal()));
  }

  static JsonWriter writeStart(JsonWriter json, StartOffsets start) {
    return json.offsets("offsets", start.offsets())
        .offsets("ends", start.ends())
        .field("view", String.valueOf(start.view()));
  }

  void begin(StartOffsets start) {
    subscription.assign(start);
  }

  /** Answers as soon as there is a message, or with none after the wait. */
  Future<byte[]> fetch(long waitMs) {
    Promise<byte[]> response = Promise.promise();
    fetch = response;
    long timer = loop.after(waitMs, this::respond);
    if (messages != null || failure != null) {
      respond();
    }
    subscription.resume();
    return response.future().andThen(unused -> loop.cancel(timer));
  }

  void close() {
    subscription.close();
    respond();
  }

  @Override
  public String clientId() {
    return client.clientId();
  }

  @Override
  public int room() {
    int maxBytes = fetch == null || client.isMemoryShort() ? MAX_IDLE_BYTES : MAX_RESPONSE_BYTES;
    return messages == null || messages.size() < maxBytes ? Integer.MAX_VALUE : 0;
  }

  @Override
  public void onRecords(int partition, RenderedRecords rendered, int first, int count, long next) {
    beginRecords(partition, next)
        .name("records")
        .beginArray()
        .encoded(rendered.json(), rendered.start(first), rendered.end(first + count - 1))
        .endArray()
        .endObject();
  }

  @Override
  public void onProgress(int partition, long next) {
    beginRecords(partition, next).endObject();
  }

  /** A view is reset or sent retractions instead, so this is no more than a position. */
  @Override
  public void onGap(int partition, long from, long to) {
    onProgress(partition, to);
  }

  @Override
  public void onViewToken(int partition, long next, ViewToken token) {
    beginRecords(partition, next).field("view", token.toString()).endObject();
  }

  @Override
  public void onUnevaluated(int partition, long next, long total) {
    beginRecords(partition, next).field("unevaluated", total).endObject();
  }

  @Override
  public void onReset(StartOffsets start) {
    writeStart(beginMessage("reset"), start).endObject();
  }

  @Override
  public void onEnded(Throwable cause) {
    failure = cause;
    messages = null;
    respond();
  }

  private JsonWriter beginRecords(int partition, long next) {
    return beginMessage("records").field("partition", partition).field("next", next);
  }

  private JsonWriter beginMessage(String op) {
    if (messages == null) {
      messages = newResponse();
      loop.endOfTurn(this::respondIfAny);
    }
    return messages.beginObject().field("op", op);
  }

  private void respondIfAny() {
    if (messages != null) {
      respond();
    }
  }

  private void respond() {
    Promise<byte[]> waiting = fetch;
    if (waiting == null) {
      return;
    }
    JsonWriter json = messages == null ? newResponse() : messages;
    fetch = null;
    messages = null;
    if (failure == null) {
      waiting.complete(json.endArray().endObject().toBytes());
      subscription.resume();
    } else {
      waiting.fail(failure);
    }
  }

  private static JsonWriter newResponse() {
    return new JsonWriter().beginObject().name("messages").beginArray();
  }
}
