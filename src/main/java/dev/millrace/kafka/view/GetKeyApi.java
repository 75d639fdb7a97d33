package dev.millrace.kafka.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.metadata.Topic;
import dev.millrace.model.Principal;
import dev.millrace.stream.SubscriptionManager;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/** GetKey: a key's newest record. */
final class GetKeyApi {
  private static final byte[] PENDING = "{\"pending\":true}".getBytes(UTF_8);

  /** A pending lookup goes on until its own timeout, so this bounds those of one connection. */
  private static final long MIN_WAIT_MS = 500;

  private final Broker broker;
  private final SubscriptionManager subscriptions;

  GetKeyApi(Broker broker, SubscriptionManager subscriptions) {
    this.broker = broker;
    this.subscriptions = subscriptions;
  }

  /**
   * Answers within {@code waitMs}, if only to say that the lookup is pending, so that a client can
   * tell a node that is building the key table from one that hangs.
   */
  Future<byte[]> handle(ClientSession client, JsonFields request) {
    request.allow("topic", "keyBase64", "waitMs");
    Principal principal = client.principal();
    byte[] key = RecordJson.decodeBase64(request.require("keyBase64"));
    String topic = request.require("topic").string();
    Promise<byte[]> response = Promise.promise();
    long waitMs = Math.max(MIN_WAIT_MS, ReadViewApi.waitMs(request));
    long timer = broker.loop().after(waitMs, () -> response.tryComplete(PENDING));
    broker
        .topics()
        .require(principal, topic)
        .compose(found -> lookUp(principal, found, key))
        .onComplete(response::tryComplete, response::tryFail);
    return response
        .future()
        .andThen(unused -> broker.loop().cancel(timer))
        .onSuccess(
            json ->
                broker
                    .quotas()
                    .reads()
                    .record(principal, client.clientId(), json.length, broker.loop()));
  }

  private Future<byte[]> lookUp(Principal principal, Topic topic, byte[] key) {
    return subscriptions
        .selection(principal, topic, null, true)
        .compose(selection -> subscriptions.lookup(principal, topic, selection, key))
        .map(
            found -> {
              var json = new JsonWriter().beginObject().field("topicId", topic.id().toString());
              found.ifPresent(record -> json.name("record").encoded(record.json(true)));
              return json.endObject().toBytes();
            });
  }
}
