package dev.millrace.bus;

import dev.millrace.model.RateLimitedLog;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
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

  private final Vertx vertx;
  private final int node;
  private final boolean alwaysEncode;
  private final Map<Transport, NodeLink> links = new ConcurrentHashMap<>();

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

  /** Takes an envelope that a {@link NodeLink} has received. May be called from any thread. */
  public void deliver(byte[] bytes) {
    try {
      var to = new Address(node, WireFormat.receiverOf(bytes));
      vertx.eventBus().send(to.busName(), bytes, LOCAL);
    } catch (IOException e) {
      warnUnreadable(e);
    }
  }

  void send(Context from, Address to, Envelope envelope) {
    if (to.node() == node && !alwaysEncode) {
      vertx.eventBus().send(to.busName(), envelope, LOCAL);
      return;
    }
    byte[] bytes = WireFormat.encode(to.verticle(), envelope);
    NodeLink link = links.get(envelope.transport());
    if (to.node() == node) {
      deliver(bytes);
    } else if (link != null) {
      link.send(from, to.node(), bytes);
    }
  }

  Future<Void> listen(Address self, Consumer<Envelope> receiver) {
    return vertx
        .eventBus()
        .localConsumer(self.busName(), message -> receive(message.body(), receiver))
        .completion();
  }

  private static void receive(Object body, Consumer<Envelope> receiver) {
    try {
      receiver.accept(body instanceof byte[] bytes ? WireFormat.decode(bytes) : (Envelope) body);
    } catch (IOException e) {
      warnUnreadable(e);
    }
  }

  private static void warnUnreadable(IOException cause) {
    WARNINGS.warn("A message from another node cannot be read: " + cause.getMessage());
  }
}
