package dev.millrace.kafka.view;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.stream.Subscription;
import dev.millrace.stream.SubscriptionManager;
import dev.millrace.stream.render.Selection;
import dev.millrace.stream.seek.StartOffsets;
import dev.millrace.stream.seek.StartPosition;
import dev.millrace.stream.seek.ViewToken;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;

/** OpenView and FetchView. A connection has at most one view, which ends with it. */
final class ReadViewApi {
  private static final long MAX_WAIT_MS = 10_000;

  private final Broker broker;
  private final SubscriptionManager subscriptions;
  private final Map<ClientSession, ViewSession> sessions = new HashMap<>();

  ReadViewApi(Broker broker, SubscriptionManager subscriptions) {
    this.broker = broker;
    this.subscriptions = subscriptions;
  }

  static long waitMs(JsonFields request) {
    return request.require("waitMs").wholeNumber(1, MAX_WAIT_MS);
  }

  Future<byte[]> open(ClientSession client, JsonFields request) {
    request.allow("topic", "filter", "topicId", "offsets", "view");
    if (sessions.containsKey(client)) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "This connection has a view already");
    }
    Principal principal = client.principal();
    String filter = request.find("filter").map(JsonValue::string).orElse(null);
    StartPosition from = startOf(request);
    return broker
        .topics()
        .require(principal, request.require("topic").string())
        .compose(topic -> subscriptions.refreshFor(topic, from))
        .compose(
            topic ->
                subscriptions
                    .selection(principal, topic, filter, true)
                    .compose(
                        selection ->
                            subscriptions
                                .resolve(principal, topic, from)
                                .map(
                                    start ->
                                        begin(
                                            client,
                                            topic,
                                            selection,
                                            start.readBy(topic.id(), selection)))));
  }

  Future<byte[]> fetch(ClientSession client, JsonFields request) {
    ViewSession session = sessions.get(client);
    if (session == null) {
      throw new BrokerException(ErrorCode.INVALID_REQUEST, "This connection has no view");
    }
    return session.fetch(waitMs(request.allow("waitMs")));
  }

  private byte[] begin(ClientSession client, Topic topic, Selection selection, StartOffsets start) {
    var session =
        new ViewSession(
            broker.loop(),
            client,
            sink ->
                subscriptions.open(
                    client.principal(),
                    topic,
                    selection,
                    Subscription.Scope.WHOLE_TOPIC,
                    Subscription.UNLIMITED,
                    sink));
    sessions.put(client, session);
    client.onClose(
        byClient -> {
          sessions.remove(client);
          session.close();
        });
    session.begin(start);
    var json = new JsonWriter().beginObject().field("topicId", topic.id().toString());
    return ViewSession.writeStart(json, start).endObject().toBytes();
  }

  /** {@code offsets} is an array, by partition. */
  private static StartPosition startOf(JsonFields request) {
    Optional<JsonValue> given = request.find("offsets");
    if (given.isEmpty()) {
      return new StartPosition.Snapshot();
    }
    Map<Integer, Long> offsets = new TreeMap<>();
    given
        .get()
        .items()
        .forEach(at -> offsets.put(offsets.size(), at.wholeNumber(0, Long.MAX_VALUE)));
    return new StartPosition.View(
        new StartPosition.Offsets(offsets, idOf(request.require("topicId"))),
        ViewToken.parse(request.require("view").string()));
  }

  private static UUID idOf(JsonValue topicId) {
    try {
      return UUID.fromString(topicId.string());
    } catch (IllegalArgumentException notAnId) {
      throw topicId.refuse("is no topic's id");
    }
  }
}
