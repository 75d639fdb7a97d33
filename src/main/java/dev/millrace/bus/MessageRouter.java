package dev.millrace.bus;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.eventbus.DeliveryOptions;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's mail. Envelopes for its own verticles go over the local bus as they are. Those for other
 * nodes are encoded on the sender's loop, and decoded on the receiver's.
 *
 * <pre>
 * message: length of the verticle's name (1), the name, the envelope in {@link WireFormat}
 * </pre>
 */
public final class MessageRouter {
  private static final Logger LOG = LoggerFactory.getLogger(MessageRouter.class);
  private static final DeliveryOptions LOCAL =
      new DeliveryOptions().setLocalOnly(true).setCodecName(LocalCodec.NAME);

  private final Vertx vertx;
  private final int node;
  private final boolean alwaysEncode;
  private final Map<Transport, NodeLink> links = new ConcurrentHashMap<>();

  /** With {@code alwaysEncode}, local mail is encoded too, which shows that all of it can be. */
  public MessageRouter(Vertx vertx, int node, boolean alwaysEncode) {
    this.vertx = vertx;
    this.node = node;
    this.alwaysEncode = alwaysEncode;
    vertx.eventBus().registerCodec(new LocalCodec());
  }

  /** Until a lane has a link, mail by it is lost. */
  public void connect(Transport transport, NodeLink link) {
    links.put(transport, link);
  }

  /** Takes a message that a {@link NodeLink} has brought. May be called from any thread. */
  public void deliver(byte[] bytes) {
    if (bytes.length > 0 && bytes[0] > 0 && bytes[0] < bytes.length) {
      var to = new Address(node, new String(bytes, 1, bytes[0], UTF_8));
      vertx.eventBus().send(to.busName(), bytes, LOCAL);
    }
  }

  void send(Context from, Address to, Envelope envelope) {
    if (to.node() == node && !alwaysEncode) {
      vertx.eventBus().send(to.busName(), envelope, LOCAL);
      return;
    }
    byte[] name = to.verticle().getBytes(UTF_8);
    byte[] head = new byte[1 + name.length];
    head[0] = (byte) name.length;
    System.arraycopy(name, 0, head, 1, name.length);
    byte[] bytes = WireFormat.encode(head, envelope);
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
        .localConsumer(self.busName(), body -> receive(body.body(), receiver))
        .completion();
  }

  private static void receive(Object body, Consumer<Envelope> receiver) {
    try {
      receiver.accept(
          body instanceof byte[] bytes ? WireFormat.decode(bytes, 1 + bytes[0]) : (Envelope) body);
    } catch (UncheckedIOException e) {
      LOG.warn("A message from another node cannot be read: {}", e.getMessage());
    }
  }
}
