package dev.millrace.bus;

import dev.millrace.bus.Envelope.Answer;
import dev.millrace.bus.Envelope.Letter;
import dev.millrace.bus.Envelope.Question;
import dev.millrace.bus.Envelope.Refused;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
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
public final class Courier {
  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
  private static final long SWEEP_MS = 100;

  private record Route(Address to, Lane lane) {}

  private record Remote(long id, int node, long deadlineMs) {}

  private final Loop loop;
  private final Address self;
  private final Map<Class<?>, Function<Object, Future<?>>> services = new HashMap<>();
  private final LongObjectHashMap<Promise<Object>> unanswered = new LongObjectHashMap<>();
  private final Map<Long, Remote> remote = new LinkedHashMap<>();
  private Map<Route, List<Letter>> outbox = new LinkedHashMap<>();
  private long nextId;
  private boolean sweeping;

  public Courier(Loop loop, Address self) {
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

  /** Answers requests of this type. The service may throw or fail with a {@link Refusal}. */
  public <R, Q extends Request<R>> void serve(Class<Q> type, Function<Q, Future<R>> service) {
    services.put(type, request -> service.apply(type.cast(request)));
  }

  /** The future fails only with a {@link Refusal}. */
  @SuppressWarnings("unchecked") // The request's type fixes the type of the answer with its id.
  public <R> Future<R> ask(Address to, Request<R> request) {
    Promise<Object> answer = Promise.promise();
    long id = nextId++;
    unanswered.put(scattered(id), answer);
    boolean isRemote = to.node() != self.node();
    if (isRemote) {
      remote.put(id, new Remote(id, to.node(), loop.steadyMs() + request.patienceMs()));
      scheduleSweep();
    }
    // One lane within a node, so that all mail there keeps its order.
    post(new Route(to, isRemote ? request.lane() : Lane.BUS), new Question(id, request));
    return (Future<R>) answer.future();
  }

  /** Stops waiting for answers from nodes that are known to be down. */
  public void giveUpOn(IntPredicate isDown) {
    giveUp(asked -> isDown.test(asked.node()));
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
    long nowMs = loop.steadyMs();
    giveUp(asked -> asked.deadlineMs() <= nowMs);
    if (!remote.isEmpty()) {
      scheduleSweep();
    }
  }

  private void giveUp(Predicate<Remote> isHopeless) {
    for (Remote asked : remote.values().stream().filter(isHopeless).toList()) {
      String message = "Node " + asked.node() + " did not answer";
      settle(new Refused(asked.id(), ErrorCode.REQUEST_TIMED_OUT, message));
    }
  }

  private void post(Route route, Letter letter) {
    if (outbox.isEmpty()) {
      loop.endOfTurn(this::sendOutbox);
    }
    outbox.computeIfAbsent(route, unused -> new ArrayList<>()).add(letter);
  }

  private void sendOutbox() {
    Map<Route, List<Letter>> sending = outbox;
    outbox = new LinkedHashMap<>();
    sending.forEach(
        (route, letters) -> loop.send(route.to(), new Envelope(self, route.lane(), letters)));
  }

  private void receive(Envelope envelope) {
    var back = new Route(envelope.from(), envelope.lane());
    for (Letter letter : envelope.letters()) {
      if (letter instanceof Question question) {
        answer(back, question);
      } else {
        settle(letter);
      }
    }
  }

  private void settle(Letter letter) {
    Promise<Object> asker = unanswered.remove(scattered(letter.id()));
    if (asker == null) {
      return; // Late or repeated.
    }
    if (!remote.isEmpty()) {
      remote.remove(letter.id());
    }
    try {
      if (letter instanceof Answer answer) {
        asker.complete(answer.value());
      } else if (letter instanceof Refused refused) {
        asker.fail(new Refusal(refused.code(), refused.message()));
      }
    } catch (RuntimeException bug) {
      // The other letters belong to other clients, who must still get their answers.
      LOG.error("Handling an answer failed", bug);
    }
  }

  private void answer(Route back, Question question) {
    long id = question.id();
    Class<?> type = question.request().getClass();
    outcomeOf(question.request())
        .onComplete(
            (value, failure) -> {
              if (failure == null) {
                post(back, new Answer(id, type, value));
              } else {
                Refusal refusal = Refusal.of(failure);
                post(back, new Refused(id, refusal.code(), refusal.getMessage()));
              }
            });
  }

  private Future<?> outcomeOf(Request<?> request) {
    Function<Object, Future<?>> service = services.get(request.getClass());
    if (service == null) {
      String message = self + " does not serve " + request.getClass().getSimpleName();
      return Future.failedFuture(new Refusal(ErrorCode.UNSUPPORTED_VERSION, message));
    }
    try {
      return service.apply(request);
    } catch (RuntimeException failure) {
      return Future.failedFuture(failure);
    }
  }
}
