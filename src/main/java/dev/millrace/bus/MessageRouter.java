package dev.millrace.bus;

import dev.millrace.model.RateLimitedLog;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.MessageConsumer;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Routes envelopes between a node's verticles and those of other nodes. Local ones go over the
 * event bus as objects. The others are encoded by {@link WireFormat} on the sender's loop, and
 * decoded on the receiver's.
 */
public final class MessageRouter {
  private static final RateLimitedLog WARNINGS =
      new RateLimitedLog(LoggerFactory.getLogger(MessageRouter.class));
  private static final DeliveryOptions LOCAL =
      new DeliveryOptions().setLocalOnly(true).setCodecName(LocalCodec.NAME);

  /** A verticle that listens. Its registration ends when it is undeployed. */
  private record Listener(
      Context context, MessageConsumer<?> registration, Consumer<Envelope> receiver) {}

  private final Vertx vertx;
  private final int node;
  private final boolean alwaysEncode;
  private final Map<Transport, NodeLink> links = new ConcurrentHashMap<>();
  private final Map<String, Listener> listeners = new ConcurrentHashMap<>();

  /**
   * With {@code alwaysEncode}, local envelopes are encoded too, so that tests cover the encoding.
   */
  public MessageRouter(Vertx vertx, int node, boolean alwaysEncode) {
    this.vertx = vertx;
    this.node = node;
    this.alwaysEncode = alwaysEncode;
    vertx.eventBus().registerCodec(new LocalCodec());
  }

  /** Until a transport has a link, envelopes sent by it are dropped. */
  public void connect(Transport transport, NodeLink link) {
    links.put(transport, link);
  }

  /**
   * See {@link NodeLink.Inbox}. This bypasses the event bus, which would not release an envelope
   * that it drops.
   */
  public @Nullable Context deliver(ByteBuf envelope) {
    try {
      Listener listener = listeners.get(WireFormat.receiverOf(envelope));
      if (listener != null) {
        listener.context().runOnContext(unused -> receive(envelope, listener));
        return listener.context();
      }
    } catch (IOException e) {
      warnUnreadable(e);
    } catch (RejectedExecutionException stopped) {
      // The node has stopped.
    }
    envelope.release();
    return null;
  }

  void send(Context from, Address to, Envelope envelope) {
    if (to.node() == node && !alwaysEncode) {
      vertx.eventBus().send(to.busName(), envelope, LOCAL);
      return;
    }
    EncodedEnvelope encoded = WireFormat.encode(to.verticle(), envelope);
    NodeLink link = links.get(envelope.transport());
    try {
      if (to.node() == node) {
        deliver(Unpooled.wrappedBuffer(encoded.toByteArray()));
      } else if (link != null) {
        link.send(from, to, encoded);
      } else {
        encoded.release();
      }
    } catch (IOException e) {
      WARNINGS.warn("Records for node " + to.node() + " cannot be read: " + e.getMessage());
    }
  }

  Future<Void> listen(Context context, Address self, Consumer<Envelope> receiver) {
    MessageConsumer<Envelope> registration =
        vertx.eventBus().localConsumer(self.busName(), message -> receiver.accept(message.body()));
    listeners.put(self.verticle(), new Listener(context, registration, receiver));
    return registration.completion();
  }

  private static void receive(ByteBuf envelope, Listener listener) {
    try {
      if (listener.registration().isRegistered()) {
        listener.receiver().accept(WireFormat.decode(envelope));
      }
    } catch (IOException e) {
      warnUnreadable(e);
    } finally {
      envelope.release();
    }
  }

  private static void warnUnreadable(IOException cause) {
    WARNINGS.warn("A message from another node cannot be read: " + cause.getMessage());
  }
}
