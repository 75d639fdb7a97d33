package dev.millrace.web.socket;

import dev.millrace.broker.Publisher.Publication;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Refusal;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Limits;
import dev.millrace.web.common.Places;
import dev.millrace.web.common.Problem;
import dev.millrace.web.socket.FrameReader.Incoming;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Does what one socket's messages ask. Each takes effect before the next is looked at. */
final class Session implements Standing.Listener {
  private static final int PROTOCOL_VERSION = 1;
  private static final List<String> FEATURES =
      List.of("filter", "groups", "snapshot", "idempotency");
  private static final Future<Void> DONE = Future.succeededFuture();

  private final Connection connection;
  private final Backend backend;
  private final String clientHost;
  private final Standing standing;
  private final Map<String, Subscriber> subscribers = new HashMap<>(2);
  private final InFlight writes;

  Session(Connection connection, Backend backend, Grant grant, String clientHost) {
    this.connection = connection;
    this.backend = backend;
    this.clientHost = clientHost;
    writes = new InFlight(connection::isMemoryShort);
    standing = new Standing(backend, grant, clientHost, this);
  }

  /** Completes when the next message may follow, which can be before this one is answered. */
  Future<?> handle(Incoming message) {
    int size = message.bytes().length;
    return backend
        .parse(size, () -> Request.parse(message, backend.limits()))
        .compose(
            request -> {
              var answers = new Answers(connection, request.id());
              try {
                return run(request.command(), answers, size).<Void>mapEmpty();
              } catch (RuntimeException refused) {
                answers.error(refused, isFailedSubscribe(request));
                return DONE;
              }
            });
  }

  void resume() {
    List.copyOf(subscribers.values()).forEach(Subscriber::resume);
  }

  long bytesBeingWritten() {
    return writes.bytes();
  }

  boolean isInGroup() {
    return subscribers.values().stream().anyMatch(Subscriber::isInGroup);
  }

  Standing standing() {
    return standing;
  }

  @Override
  public void onLapsed(Refusal why) {
    // First, so that a client can get a new token before it gives its subscriptions up.
    new Answers(connection, null).error(why, false);
    List.copyOf(subscribers.values()).forEach(subscriber -> subscriber.ended(why));
  }

  @Override
  public void onTimeout() {
    connection.close(Connection.POLICY_VIOLATION, "This server needs a token");
  }

  void close() {
    standing.close();
    List.copyOf(subscribers.values()).forEach(Subscriber::close);
  }

  private Future<?> run(Command command, Answers answers, int size) {
    if (!(command instanceof Command.Hello
        || command instanceof Command.Ping
        || command instanceof Command.Auth
        || command instanceof Command.Mistake)) {
      standing.requireKnown();
    }
    if (command instanceof Command.Subscribe subscribe) {
      return subscribe(subscribe, answers);
    } else if (command instanceof Command.Produce produce) {
      return produce(produce, answers, size);
    } else if (command instanceof Command.Commit commit) {
      return subscriber(answers.id()).member().commit(commit.offsets(), writes);
    } else if (command instanceof Command.Release release) {
      return subscriber(answers.id()).member().release(release.offsets(), writes);
    } else if (command instanceof Command.Credit credit) {
      subscriber(answers.id()).addCredit(credit.records());
    } else if (command instanceof Command.Unsubscribe) {
      unsubscribe(answers);
    } else if (command instanceof Command.Hello) {
      answers.send("hello", this::writeHello);
    } else if (command instanceof Command.Ping) {
      answers.send("pong");
    } else if (command instanceof Command.Auth auth) {
      return authenticate(auth.token(), answers);
    } else if (command instanceof Command.Mistake mistake) {
      throw mistake.why();
    }
    return DONE;
  }

  private Future<?> authenticate(Secret token, Answers answers) {
    return standing
        .authenticate(token)
        .onFailure(why -> answers.error(why, false))
        .onSuccess(
            expiresMs -> {
              List.copyOf(subscribers.values())
                  .forEach(each -> each.endUnlessAlike(standing.who()));
              answers.send(
                  "authenticated",
                  json -> {
                    if (expiresMs == null) {
                      json.field("expires", null);
                    } else {
                      json.field("expires", expiresMs);
                    }
                  });
            });
  }

  private Future<?> subscribe(Command.Subscribe request, Answers answers) {
    String id = answers.id();
    if (subscribers.containsKey(id)) {
      throw Problem.badRequest("This socket already has a subscription with this id");
    }
    if (subscribers.size() >= Limits.SUBSCRIPTIONS) {
      throw Problem.tooLarge(
          "A socket can have at most " + Limits.SUBSCRIPTIONS + " subscriptions");
    }
    return backend
        .topic(standing.who(), request.topic())
        .compose(topic -> subscribe(request, topic, answers))
        .onFailure(why -> answers.error(why, true));
  }

  private Future<Void> subscribe(Command.Subscribe request, Topic topic, Answers answers) {
    String id = answers.id();
    return backend
        .streams()
        .view(standing.who(), topic, request.filter(), request.raw())
        .compose(
            view -> {
              var subscriber =
                  new Subscriber(
                      backend,
                      standing.who(),
                      topic,
                      view,
                      request,
                      answers,
                      () -> subscribers.remove(id));
              subscribers.put(id, subscriber);
              return subscriber.begin(request, clientHost);
            });
  }

  /** The server may have ended it a moment ago, so an unknown id is no mistake. */
  private void unsubscribe(Answers answers) {
    Subscriber subscriber = subscribers.get(answers.id());
    if (subscriber != null) {
      subscriber.close();
    }
    answers.send("unsubscribed");
  }

  private Future<?> produce(Command.Produce request, Answers answers, int size) {
    Publication publication =
        backend
            .broker()
            .publisher()
            .publish(standing.who(), request.topic(), request.records(), request.idempotencyKey());
    publication
        .stored()
        .onComplete(
            places -> answers.send("produced", json -> Places.writeResults(json, places)),
            why -> answers.error(why, false));
    int waitMs = backend.broker().quotas().writes().charge(standing.who(), size, backend.loop());
    Future<Void> next =
        publication.handedOver().compose(unused -> writes.add(publication.stored(), size));
    return waitMs == 0
        ? next
        : next.eventually(() -> Future.future(paid -> backend.loop().after(waitMs, paid::succeed)));
  }

  private Subscriber subscriber(@Nullable String id) {
    Subscriber subscriber = subscribers.get(id);
    if (subscriber == null) {
      throw Problem.badRequest(
          id == null
              ? "The request needs the field \"id\""
              : "This socket has no subscription with the id " + JsonValue.quote(id));
    }
    return subscriber;
  }

  private boolean isFailedSubscribe(Request request) {
    Command command = request.command();
    return !subscribers.containsKey(request.id())
        && (command instanceof Command.Subscribe
            || (command instanceof Command.Mistake mistake && mistake.wasSubscribe()));
  }

  private void writeHello(JsonWriter json) {
    json.field("version", PROTOCOL_VERSION).name("features").beginArray();
    FEATURES.forEach(json::string);
    backend.limits().writeFields(json.endArray().name("limits").beginObject()).endObject();
  }
}
