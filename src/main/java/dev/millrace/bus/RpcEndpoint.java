package dev.millrace.bus;

import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.util.collection.LongObjectHashMap;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One verticle's end of the event bus. Whatever it has for another verticle in one loop turn leaves
 * as one message, in the order asked. It queues without limit, so askers bound what they have in
 * flight. Use it on its own loop only.
 *
 * <p>A request to another node may be lost, or carried out twice or late. If no answer comes in
 * time it fails with {@code REQUEST_TIMED_OUT}, which says nothing of whether it was carried out.
 */
public final class RpcEndpoint {
  private static final Logger LOG = LoggerFactory.getLogger(RpcEndpoint.class);
  private static final long SWEEP_MS = 100;

  private record Route(Address to, Transport transport) {}

  private record RemoteCall(long id, int node, long deadlineMs) {}

  private final Loop loop;
  private final Address self;
  private final Map<Class<?>, Function<Object, Future<?>>> handlers = new HashMap<>();
  private final LongObjectHashMap<Promise<Object>> pending = new LongObjectHashMap<>();
  private final Map<Long, RemoteCall> remoteCalls = new LinkedHashMap<>();
  private Map<Route, List<Message>> outbox = new LinkedHashMap<>();
  private long nextId;
  private boolean sweeping;

  public RpcEndpoint(Loop loop, Address self) {
    this.loop = loop;
    this.self = self;
    // Far above the ids of this verticle's previous life, whose answers may still be on their way.
    nextId = loop.nowMs() << 20;
  }

  public Address address() {
    return self;
  }

  /** Starts receiving. Answers arrive only after this. */
  public Future<Void> open() {
    return loop.listen(self, this::receive);
  }

  /**
   * Answers requests of this type. The service may throw or fail with a {@link BrokerException}.
   */
  public <R, Q extends Request<R>> void serve(Class<Q> type, Function<Q, Future<R>> handler) {
    handlers.put(type, request -> handler.apply(type.cast(request)));
  }

  /** The future fails only with a {@link BrokerException}. */
  @SuppressWarnings("unchecked") // The request's type fixes the type of the answer with its id.
  public <R> Future<R> call(Address to, Request<R> request) {
    Promise<Object> respond = Promise.promise();
    long id = nextId++;
    pending.put(scattered(id), respond);
    boolean isRemote = to.node() != self.node();
    if (isRemote) {
      remoteCalls.put(
          id, new RemoteCall(id, to.node(), loop.monotonicMs() + request.rpcTimeoutMs()));
      scheduleSweep();
    }
    // One lane within a node, so that all mail there keeps its order.
    enqueue(new Route(to, isRemote ? request.transport() : Transport.BUS), new Call(id, request));
    return (Future<R>) respond.future();
  }

  /** Stops waiting for answers from nodes that are known to be down. */
  public void failCallsTo(IntPredicate isDown) {
    failCalls(call -> isDown.test(call.node()));
  }

  /** With keys in one run, each removal from the map would walk all that follow. */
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
        respond(back, call);
      } else {
        complete(message);
      }
    }
  }

  private void complete(Message message) {
    Promise<Object> caller = pending.remove(scattered(message.id()));
    if (caller == null) {
      return; // Late or repeated.
    }
    if (!remoteCalls.isEmpty()) {
      remoteCalls.remove(message.id());
    }
    try {
      if (message instanceof Response respond) {
        caller.complete(respond.value());
      } else if (message instanceof ErrorResponse error) {
        caller.fail(new BrokerException(error.code(), error.message()));
      }
    } catch (RuntimeException bug) {
      // The other letters belong to other clients, who must still get their answers.
      LOG.error("Handling an answer failed", bug);
    }
  }

  private void respond(Route back, Call call) {
    long id = call.id();
    Class<?> type = call.request().getClass();
    invoke(call.request())
        .onComplete(
            (value, failure) -> {
              if (failure == null) {
                enqueue(back, new Response(id, type, value));
              } else {
                BrokerException refusal = BrokerException.of(failure);
                enqueue(back, new ErrorResponse(id, refusal.code(), refusal.getMessage()));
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
