package dev.millrace.bus;

import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.EncodedCall;
import dev.millrace.bus.Envelope.EncodedResponse;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.RateLimitedLog;
import io.netty.util.collection.LongObjectHashMap;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A verticle's endpoint for calling other verticles and serving their requests. All its messages to
 * one verticle in one loop turn leave as one {@link Envelope}, in order. It queues without limit,
 * so callers bound what they have in flight. Use it on its own loop only.
 *
 * <p>A request to another node may be lost, or carried out twice or late. Without a response in
 * time it fails with {@code REQUEST_TIMED_OUT}, which does not say whether it was carried out.
 */
public final class RpcEndpoint {
  private static final Logger LOG = LoggerFactory.getLogger(RpcEndpoint.class);
  private static final RateLimitedLog WARNINGS = new RateLimitedLog(LOG);
  private static final long SWEEP_MS = 100;

  private record Route(Address to, Transport transport) {}

  private record PendingCall(Class<?> requestType, Promise<@Nullable Object> response) {}

  private record RemoteCall(long id, int node, long deadlineMs) {}

  private final Loop loop;
  private final Address self;
  private final Map<Class<?>, Function<Object, Future<?>>> handlers = new HashMap<>();

  /** Filled on first use, so that a node without peers never reads the ids. */
  private final Map<Integer, Class<?>> servedTypesById = new HashMap<>();

  private final LongObjectHashMap<PendingCall> pending = new LongObjectHashMap<>();
  private final Map<Long, RemoteCall> remoteCalls = new LinkedHashMap<>();
  private Map<Route, List<Message>> outbox = new LinkedHashMap<>();
  private long nextId;
  private boolean sweeping;

  public RpcEndpoint(Loop loop, Address self) {
    this.loop = loop;
    this.self = self;
    // Far above the ids of the previous incarnation, whose responses may still arrive.
    nextId = loop.nowMs() << 20;
  }

  public Address address() {
    return self;
  }

  /** Starts receiving. Responses arrive only after this. */
  public Future<Void> open() {
    return loop.listen(self, this::receive);
  }

  /**
   * Handles requests of this type. The handler may throw or fail with a {@link BrokerException}.
   */
  public <R, Q extends Request<R>> void serve(Class<Q> type, Function<Q, Future<R>> handler) {
    handlers.put(type, request -> handler.apply(type.cast(request)));
    servedTypesById.clear();
  }

  /** Handles requests of this type that are sent by {@link #tell}. */
  public <Q extends Request<Void>> void onTold(Class<Q> type, Consumer<Q> handler) {
    serve(
        type,
        request -> {
          handler.accept(request);
          return Future.<Void>succeededFuture();
        });
  }

  /** The future fails only with a {@link BrokerException}. */
  @SuppressWarnings("unchecked") // The request's type fixes the type of its response.
  public <R> Future<R> call(Address to, Request<R> request) {
    Promise<@Nullable Object> response = Promise.promise();
    long id = nextId++;
    pending.put(scattered(id), new PendingCall(request.getClass(), response));
    boolean isRemote = to.node() != self.node();
    if (isRemote) {
      remoteCalls.put(
          id, new RemoteCall(id, to.node(), loop.monotonicMs() + request.rpcTimeoutMs()));
      scheduleSweep();
    }
    enqueue(routeOf(to, request), new Call(id, request));
    return (Future<R>) response.future();
  }

  /** Sends a request that gets no response, not even an error. */
  public void tell(Address to, Request<Void> request) {
    enqueue(routeOf(to, request), new Call(Envelope.ONE_WAY, request));
  }

  /** Fails the calls to nodes that are known to be down. */
  public void failCallsTo(IntPredicate isDown) {
    failCalls(call -> isDown.test(call.node()));
  }

  /** With consecutive keys, each removal from the map would probe all the keys after it. */
  private static long scattered(long id) {
    return id * 0x9e3779b97f4a7c15L;
  }

  private void scheduleSweep() {
    if (!sweeping) {
      sweeping = true;
      loop.after(SWEEP_MS, this::sweep);
    }
  }

  private void sweep() {
    sweeping = false;
    long nowMs = loop.monotonicMs();
    failCalls(call -> call.deadlineMs() <= nowMs);
    if (!remoteCalls.isEmpty()) {
      scheduleSweep();
    }
  }

  private void failCalls(Predicate<RemoteCall> shouldFail) {
    for (RemoteCall call : remoteCalls.values().stream().filter(shouldFail).toList()) {
      String message = "Node " + call.node() + " did not answer";
      complete(new ErrorResponse(call.id(), ErrorCode.REQUEST_TIMED_OUT, message));
    }
  }

  /** Within a node there is one transport, so that all messages keep their order. */
  private Route routeOf(Address to, Request<?> request) {
    return new Route(to, to.node() == self.node() ? Transport.BUS : request.transport());
  }

  private void respond(Route back, Message response) {
    if (response.correlationId() != Envelope.ONE_WAY) {
      enqueue(back, response);
    } else if (response instanceof ErrorResponse error) {
      WARNINGS.warn("A message from node " + back.to().node() + " failed: " + error.message());
    }
  }

  private void enqueue(Route route, Message message) {
    if (outbox.isEmpty()) {
      loop.endOfTurn(this::sendOutbox);
    }
    outbox.computeIfAbsent(route, unused -> new ArrayList<>()).add(message);
  }

  private void sendOutbox() {
    Map<Route, List<Message>> sending = outbox;
    outbox = new LinkedHashMap<>();
    sending.forEach(
        (route, messages) ->
            loop.send(route.to(), new Envelope(self, route.transport(), messages)));
  }

  private void receive(Envelope envelope) {
    var back = new Route(envelope.from(), envelope.transport());
    for (Message message : envelope.messages()) {
      if (message instanceof Call call) {
        handle(back, call.correlationId(), call.request());
      } else if (message instanceof EncodedCall call) {
        decodeAndHandle(back, call);
      } else {
        complete(message);
      }
    }
  }

  private void complete(Message message) {
    PendingCall call = pending.remove(scattered(message.correlationId()));
    if (call == null) {
      return; // Late or repeated.
    }
    if (!remoteCalls.isEmpty()) {
      remoteCalls.remove(message.correlationId());
    }
    try {
      if (message instanceof Response response) {
        call.response().complete(response.value());
      } else if (message instanceof EncodedResponse response) {
        decodeAndComplete(call, response);
      } else if (message instanceof ErrorResponse error) {
        call.response().fail(new BrokerException(error.code(), error.message()));
      }
    } catch (RuntimeException bug) {
      // The envelope's other messages belong to other clients, who must still get their responses.
      LOG.error("Handling a response failed", bug);
    }
  }

  private static void decodeAndComplete(PendingCall call, EncodedResponse response) {
    try {
      call.response()
          .complete(
              WireCodec.decodeResponse(call.requestType(), response.body(), response.attached()));
    } catch (IOException e) {
      String message =
          "The response to request %d cannot be read: %s"
              .formatted(WireIds.of(call.requestType()), e.getMessage());
      call.response().fail(new BrokerException(ErrorCode.UNKNOWN_SERVER_ERROR, message));
    }
  }

  /** A request that is unknown or malformed gets an error of its own. */
  private void decodeAndHandle(Route back, EncodedCall call) {
    if (servedTypesById.isEmpty()) {
      handlers.keySet().forEach(type -> servedTypesById.put(WireIds.of(type), type));
    }
    Class<?> type = servedTypesById.get(call.requestId());
    if (type == null) {
      String message = self + " does not serve request " + call.requestId();
      respond(
          back, new ErrorResponse(call.correlationId(), ErrorCode.UNSUPPORTED_VERSION, message));
      return;
    }
    try {
      handle(
          back,
          call.correlationId(),
          (Request<?>) WireCodec.decode(call.body(), call.attached(), type));
    } catch (IOException e) {
      String message = "Request " + call.requestId() + " cannot be read: " + e.getMessage();
      respond(back, new ErrorResponse(call.correlationId(), ErrorCode.INVALID_REQUEST, message));
    }
  }

  private void handle(Route back, long correlationId, Request<?> request) {
    Class<?> type = request.getClass();
    invoke(request)
        .onComplete(
            (value, failure) -> {
              if (failure == null) {
                respond(back, new Response(correlationId, type, value));
              } else {
                BrokerException error = BrokerException.of(failure);
                respond(back, new ErrorResponse(correlationId, error.code(), error.getMessage()));
              }
            });
  }

  private Future<?> invoke(Request<?> request) {
    Function<Object, Future<?>> handler = handlers.get(request.getClass());
    if (handler == null) {
      String message = self + " does not serve " + request.getClass().getSimpleName();
      return Future.failedFuture(new BrokerException(ErrorCode.UNSUPPORTED_VERSION, message));
    }
    try {
      return handler.apply(request);
    } catch (RuntimeException failure) {
      return Future.failedFuture(failure);
    }
  }
}
