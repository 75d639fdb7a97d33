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
import io.vertx.core.eventbus.DeliveryOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One verticle's end of the event bus. Whatever it has for another verticle in one loop turn leaves
 * as one message, in the order asked. It queues without limit, so askers bound what they have in
 * flight. Use it on its own loop only.
 */
public final class Courier {
  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
  private static final DeliveryOptions LOCAL = new DeliveryOptions().setLocalOnly(true);

  private final Loop loop;
  private final Address self;
  private final Map<Class<?>, Function<Object, Future<?>>> services = new HashMap<>();
  private final LongObjectHashMap<Promise<Object>> unanswered = new LongObjectHashMap<>();
  private Map<Address, List<Letter>> outbox = new HashMap<>();
  private long nextId;

  public Courier(Loop loop, Address self) {
    this.loop = loop;
    this.self = self;
  }

  public Address address() {
    return self;
  }

  /** Starts receiving. Answers arrive only after this. */
  public Future<Void> open() {
    return loop.vertx()
        .eventBus()
        .<Envelope>localConsumer(self.busName(), message -> receive(message.body()))
        .completion();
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
    unanswered.put(id, answer);
    post(to, new Question(id, request));
    return (Future<R>) answer.future();
  }

  private void post(Address to, Letter letter) {
    if (outbox.isEmpty()) {
      loop.endOfTurn(this::sendOutbox);
    }
    outbox.computeIfAbsent(to, unused -> new ArrayList<>()).add(letter);
  }

  private void sendOutbox() {
    Map<Address, List<Letter>> sending = outbox;
    outbox = new HashMap<>();
    sending.forEach(
        (to, letters) ->
            loop.vertx().eventBus().send(to.busName(), new Envelope(self, letters), LOCAL));
  }

  private void receive(Envelope envelope) {
    for (Letter letter : envelope.letters()) {
      try {
        if (letter instanceof Question question) {
          answer(envelope.from(), question);
        } else {
          settle(letter);
        }
      } catch (RuntimeException bug) {
        // The other letters belong to other clients, who must still get their answers.
        LOG.error("Handling a bus message failed", bug);
      }
    }
  }

  private void settle(Letter letter) {
    Promise<Object> asker = unanswered.remove(letter.id());
    if (letter instanceof Answer answer) {
      asker.complete(answer.value());
    } else if (letter instanceof Refused refused) {
      asker.fail(new Refusal(refused.code(), refused.message()));
    }
  }

  private void answer(Address asker, Question question) {
    long id = question.id();
    Class<?> type = question.request().getClass();
    outcomeOf(question.request())
        .onComplete(
            (value, failure) -> {
              if (failure == null) {
                post(asker, new Answer(id, type, value));
              } else {
                Refusal refusal = Refusal.of(failure);
                post(asker, new Refused(id, refusal.code(), refusal.getMessage()));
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
