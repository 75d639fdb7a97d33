package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Millrace, or Kafka with its bridge: Kafka's producer writes a topic, and sockets filter it. */
final class TopicServer implements LiveServer {
  /** What a subscriber's filter goes by. */
  enum By {
    NOTHING,
    KEY,
    HEADER,
    VALUE,
    /** The key, in a filter that the subscriber's token forces on it. */
    TOKEN,
    /** By key, as a view, whose records pass through the key table. */
    VIEW
  }

  private final Target target;
  private final String topic;
  private final By by;
  private final UnaryOperator<byte[]> encoder;
  private final KafkaProducer<byte[], byte[]> producer;

  TopicServer(Target target, String topic, By by) throws Exception {
    this(target, topic, by, UnaryOperator.identity());
  }

  /** {@code encoder} turns a value's JSON into what is written. */
  TopicServer(Target target, String topic, By by, UnaryOperator<byte[]> encoder) throws Exception {
    this.encoder = encoder;
    this.target = target;
    this.topic = topic;
    this.by = by;
    if (by == By.TOKEN) {
      var resource = new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL);
      var everyoneReads =
          new AccessControlEntry("User:*", "*", AclOperation.READ, AclPermissionType.ALLOW);
      target.admin.createAcls(List.of(new AclBinding(resource, everyoneReads))).all().get();
    }
    producer = target.producer(Map.of("linger.ms", "0"));
  }

  @Override
  public WebSocket subscribe(String user) throws IOException {
    String isUser = " == \"" + user + "\"";
    return switch (by) {
      case NOTHING -> subscribeWith("");
      case KEY -> subscribeWith("key" + isUser);
      case HEADER -> subscribeWith("headers.user" + isUser);
      case VALUE -> subscribeWith("value.user" + isUser);
      case VIEW -> subscribeWith("snapshot", "key" + isUser);
      case TOKEN ->
          new WebSocket(
                  target.httpAddress(),
                  "Authorization: Bearer " + token(user, "key" + isUser) + "\r\n")
              .subscribe(topic);
    };
  }

  WebSocket subscribeWith(String filter) throws IOException {
    return subscribeWith("latest", filter);
  }

  private WebSocket subscribeWith(String from, String filter) throws IOException {
    var socket = new WebSocket(target.httpAddress());
    socket.requestRecords(topic, from, filter);
    socket.await("subscribed");
    return socket;
  }

  @Override
  public void publish(String user, byte[] value) {
    byte[] name = user.getBytes(UTF_8);
    var record =
        new ProducerRecord<>(
            topic,
            by == By.KEY || by == By.TOKEN || by == By.VIEW ? name : null,
            encoder.apply(value));
    if (by == By.HEADER) {
      record.headers().add("user", name);
    }
    var unused = producer.send(record);
  }

  @Override
  public void close() {
    producer.close();
  }

  private String token(String user, String filter) {
    var claims =
        new JsonObject()
            .put("sub", user)
            .put("exp", Instant.now().plus(Duration.ofHours(1)).getEpochSecond())
            .put("filters", new JsonObject().put(topic, filter));
    String signed =
        base64("{\"alg\":\"HS256\"}".getBytes(UTF_8))
            + "."
            + base64(claims.encode().getBytes(UTF_8));
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(Target.SECRET.getBytes(UTF_8), "HmacSHA256"));
      return signed + "." + base64(mac.doFinal(signed.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String base64(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
