package dev.millrace.web.socket;

import dev.millrace.broker.produce.RecordPublisher.Publication;
import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.web.common.OffsetJson;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import dev.millrace.web.socket.WebSocketFrameReader.InboundMessage;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Executes one socket's commands. Each takes effect before the next is read. */
final class SocketSession implements SocketIdentity.Listener {
  private static final int PROTOCOL_VERSION = 1;
  private static final List<String> FEATURES =
      List.of("filter", "groups", "snapshot", "idempotency", "views", "pipelining");
  private static final Future<Void> DONE = Future.succeededFuture();

  private final SocketOutput output;
  private final WebBackend backend;
  private final String clientHost;
  private final SocketIdentity identity;
  private final Map<String, SocketSubscriber> subscribers = new HashMap<>(2);
  private final InFlightWrites writes;
  private final ProduceOrder produceOrder = new ProduceOrder();

  SocketSession(
      SocketOutput output, WebBackend backend, Authentication authentication, String clientHost) {
    this.output = output;
    this.backend = backend;
    this.clientHost = clientHost;
    writes = new InFlightWrites(output::isUnderMemoryPressure);
    identity = new SocketIdentity(backend, authentication, clientHost, this);
  }

  /** Completes when the next message may follow, which can be before this one has its response. */
  Future<?> handle(InboundMessage message) {
    int size = message.bytes().length;
    return backend
        .parse(size, () -> SocketRequest.parse(message, backend.limits()))
        .compose(
            request -> {
              var responder = new SocketResponder(output, request.id());
              try {
                return run(request.command(), responder, size).<Void>mapEmpty();
              } catch (RuntimeException rejected) {
                responder.error(rejected, isFailedSubscribe(request));
                return DONE;
              }
            });
  }

  void resume() {
    List.copyOf(subscribers.values()).forEach(SocketSubscriber::resume);
  }

  long bytesBeingWritten() {
    return writes.bytes();
  }

  boolean isInGroup() {
    return subscribers.values().stream().anyMatch(SocketSubscriber::isInGroup);
  }

  SocketIdentity identity() {
    return identity;
  }

  @Override
  public void onRevoked(BrokerException cause) {
    // Sent first, so that a client can get a new token before it gives its subscriptions up.
    new SocketResponder(output, null).error(cause, false);
    List.copyOf(subscribers.values()).forEach(subscriber -> subscriber.onEnded(cause));
  }

  @Override
  public void onLoginTimeout() {
    output.closeForPolicyViolation("This server needs a token");
  }

  void close() {
    identity.close();
    List.copyOf(subscribers.values()).forEach(SocketSubscriber::close);
  }

  private Future<?> run(SocketCommand command, SocketResponder responder, int size) {
    if (!(command instanceof SocketCommand.Hello
        || command instanceof SocketCommand.Ping
        || command instanceof SocketCommand.Auth
        || command instanceof SocketCommand.Invalid)) {
      identity.requireAuthenticated();
    }
    if (command instanceof SocketCommand.Subscribe subscribe) {
      return subscribe(subscribe, responder);
    } else if (command instanceof SocketCommand.Produce produce) {
      return produce(produce, responder, size);
    } else if (command instanceof SocketCommand.Get get) {
      return writes.add(get(get, responder), size);
    } else if (command instanceof SocketCommand.Commit commit) {
      return subscriber(responder.id()).member().commit(commit.offsets(), writes);
    } else if (command instanceof SocketCommand.Release release) {
      return subscriber(responder.id()).member().release(release.offsets(), writes);
    } else if (command instanceof SocketCommand.Credit credit) {
      subscriber(responder.id()).addCredit(credit.records());
    } else if (command instanceof SocketCommand.Unsubscribe) {
      unsubscribe(responder);
    } else if (command instanceof SocketCommand.Hello) {
      responder.send("hello", this::writeHello);
    } else if (command instanceof SocketCommand.Ping) {
      responder.send("pong");
    } else if (command instanceof SocketCommand.Auth auth) {
      return authenticate(auth.token(), responder);
    } else if (command instanceof SocketCommand.Invalid invalid) {
      throw invalid.cause();
    }
    return DONE;
  }

  private Future<?> authenticate(Secret token, SocketResponder responder) {
    return identity
        .authenticate(token)
        .onFailure(cause -> responder.error(cause, false))
        .onSuccess(
            expiresMs -> {
              List.copyOf(subscribers.values())
                  .forEach(each -> each.endUnlessSameRights(identity.principal()));
              responder.send(
                  "authenticated",
                  json -> {
                    writeUser(json);
                    if (expiresMs == null) {
                      json.field("expires", null);
                    } else {
                      json.field("expires", expiresMs);
                    }
                  });
            });
  }

  private Future<?> subscribe(SocketCommand.Subscribe request, SocketResponder responder) {
    String id = responder.id();
    if (subscribers.containsKey(id)) {
      throw WebError.badRequest("This socket already has a subscription with this id");
    }
    if (subscribers.size() >= WebLimits.SUBSCRIPTIONS) {
      throw WebError.tooLarge(
          "A socket can have at most " + WebLimits.SUBSCRIPTIONS + " subscriptions");
    }
    return backend
        .topic(identity.principal(), request.topic())
        .compose(topic -> backend.subscriptions().refreshFor(topic, request.from()))
        .compose(topic -> subscribe(request, topic, responder))
        .onFailure(cause -> responder.error(cause, true));
  }

  private Future<Void> subscribe(
      SocketCommand.Subscribe request, Topic topic, SocketResponder responder) {
    String id = responder.id();
    return backend
        .subscriptions()
        .selection(identity.principal(), topic, request.filter(), request.raw())
        .compose(
            selection -> {
              var subscriber =
                  new SocketSubscriber(
                      backend,
                      identity.principal(),
                      topic,
                      selection,
                      request,
                      responder,
                      () -> subscribers.remove(id));
              subscribers.put(id, subscriber);
              return subscriber.begin(request, clientHost);
            });
  }

  /** The server may have just ended the subscription, so an unknown id is not an error. */
  private void unsubscribe(SocketResponder responder) {
    SocketSubscriber subscriber = subscribers.get(responder.id());
    if (subscriber != null) {
      subscriber.close();
    }
    responder.send("unsubscribed");
  }

  private Future<?> get(SocketCommand.Get request, SocketResponder responder) {
    Principal principal = identity.principal();
    return backend
        .topic(principal, request.topic())
        .compose(
            topic ->
                backend
                    .lookUp(principal, topic, request.filter(), request.raw(), request.key())
                    .onSuccess(
                        found -> responder.send("got", json -> writeGot(json, topic, found))))
        .onFailure(cause -> responder.error(cause, false));
  }

  private static void writeGot(JsonWriter json, Topic topic, Optional<byte[]> record) {
    json.field("topicId", topic.id().toString()).name("record");
    record.ifPresentOrElse(json::encoded, () -> json.literal("null"));
  }

  private Future<?> produce(SocketCommand.Produce request, SocketResponder responder, int size) {
    Future<Void> next =
        (request.validateOnly()
                ? validate(request, responder)
                : produceOrder
                    .awaitStored(request.topic(), request.after())
                    .compose(unused -> publish(request, responder, size)))
            .onFailure(cause -> responder.error(cause, false));
    ByteRateQuota quota = backend.broker().quotas().writes();
    int waitMs = quota.record(identity.principal(), size, backend.loop());
    return waitMs == 0
        ? next
        : next.eventually(
            () -> ClientThrottle.waitOut(identity.principal(), quota, backend.loop()));
  }

  /** Completes when the next message may follow. It responds by itself, even if the write fails. */
  private Future<Void> publish(SocketCommand.Produce request, SocketResponder responder, int size) {
    Publication publication =
        backend
            .broker()
            .publisher()
            .publish(
                identity.principal(), request.topic(), request.records(), request.idempotencyKey());
    publication
        .stored()
        .onComplete(
            results -> responder.send("produced", json -> OffsetJson.writeResults(json, results)),
            cause -> responder.error(cause, false));
    produceOrder.add(request.topic(), responder.id(), publication.stored());
    return publication.sequenced().compose(unused -> writes.add(publication.stored(), size));
  }

  private Future<Void> validate(SocketCommand.Produce request, SocketResponder responder) {
    return backend
        .broker()
        .publisher()
        .validate(identity.principal(), request.topic(), request.records())
        .onSuccess(unused -> responder.send("validated"));
  }

  private SocketSubscriber subscriber(@Nullable String id) {
    SocketSubscriber subscriber = subscribers.get(id);
    if (subscriber == null) {
      throw WebError.badRequest(
          id == null
              ? "The request needs the field \"id\""
              : "This socket has no subscription with the id " + JsonValue.quote(id));
    }
    return subscriber;
  }

  private boolean isFailedSubscribe(SocketRequest request) {
    SocketCommand command = request.command();
    return !subscribers.containsKey(request.id())
        && (command instanceof SocketCommand.Subscribe
            || (command instanceof SocketCommand.Invalid invalid && invalid.wasSubscribe()));
  }

  private void writeHello(JsonWriter json) {
    json.field("version", PROTOCOL_VERSION).name("features").beginArray();
    FEATURES.forEach(json::string);
    backend.limits().writeFields(json.endArray().name("limits").beginObject()).endObject();
    writeUser(json);
  }

  private void writeUser(JsonWriter json) {
    Principal principal = identity.principal();
    json.field("user", principal.isAnonymous() ? null : principal.name());
  }
}
