package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.config.Secret;
import dev.millrace.metadata.access.Acl;
import dev.millrace.security.TokenAuthenticator;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.oauthbearer.internals.OAuthBearerClientInitialResponse;
import org.apache.kafka.common.security.scram.internals.ScramSaslClient;

/** A broker that requires authentication, and ways to give people passwords, rights and tokens. */
public final class Secured implements AutoCloseable {
  public static final String ADMIN_PASSWORD = "the-admin's-password";
  public static final String SECRET = "a-shared-secret-of-32-characters";
  private static final AtomicInteger NAMES = new AtomicInteger();

  private final TestBroker broker;
  private Map<String, Object> transport = Map.of("security.protocol", "SASL_PLAINTEXT");
  private Admin admin;

  /** Takes a broker that has not started. */
  public Secured(TestBroker broker) {
    this.broker =
        broker
            .with("auth.required", true)
            .with("auth.admin-password", ADMIN_PASSWORD)
            .with("auth.jwt.secret", SECRET);
  }

  public Secured withTls(Certificates certificates) {
    certificates.settings().forEach(broker::with);
    transport = certificates.kafkaSettings("SASL_SSL");
    return this;
  }

  public Secured start() {
    broker.start();
    return this;
  }

  public TestBroker broker() {
    return broker;
  }

  public static String newName(String kind) {
    return kind + "-" + NAMES.incrementAndGet();
  }

  public static String passwordOf(String user) {
    return user.equals("admin") ? ADMIN_PASSWORD : "pässword of " + user;
  }

  public Map<String, Object> settings(String user) {
    return settings("SCRAM-SHA-256", user, passwordOf(user));
  }

  public Map<String, Object> settings(String mechanism, String user, String password) {
    String module = mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
    Map<String, Object> settings = new HashMap<>(transport);
    settings.put("bootstrap.servers", broker.bootstrap());
    settings.put("sasl.mechanism", mechanism);
    settings.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.%s required username=\"%s\" password=\"%s\";"
            .formatted(module, user, password));
    return settings;
  }

  public synchronized Admin admin() {
    if (admin == null) {
      admin = Admin.create(settings("admin"));
    }
    return admin;
  }

  /** A new user with both kinds of credential, and no rights. */
  public String user() {
    return user(newName("user"));
  }

  public String user(String name) {
    List<UserScramCredentialAlteration> changes = new ArrayList<>();
    for (ScramMechanism mechanism :
        List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
      changes.add(
          new UserScramCredentialUpsertion(
              name, new ScramCredentialInfo(mechanism, 4096), passwordOf(name)));
    }
    TestBroker.get(admin().alterUserScramCredentials(changes).all());
    return name;
  }

  public void remove(String user) {
    TestBroker.get(
        admin()
            .alterUserScramCredentials(
                List.of(
                    new UserScramCredentialDeletion(user, ScramMechanism.SCRAM_SHA_256),
                    new UserScramCredentialDeletion(user, ScramMechanism.SCRAM_SHA_512)))
            .all());
  }

  public String topic() {
    return topic(newName("topic"));
  }

  public String topic(String name) {
    TestBroker.get(admin().createTopics(List.of(new NewTopic(name, 1, (short) 1))).all());
    return name;
  }

  /**
   * Rights read as "READ TOPIC name". A name that ends in '*', and is more than that, is a prefix.
   */
  public void allow(String user, String... rights) {
    TestBroker.get(admin().createAcls(bindings(user, rights)).all());
  }

  public void deny(String user, String... rights) {
    TestBroker.get(admin().createAcls(denials(user, rights)).all());
  }

  public static List<AclBinding> denials(String user, String... rights) {
    return bindings(user, rights).stream()
        .map(
            allowing ->
                new AclBinding(
                    allowing.pattern(),
                    new AccessControlEntry(
                        allowing.entry().principal(),
                        "*",
                        allowing.entry().operation(),
                        AclPermissionType.DENY)))
        .toList();
  }

  public void revoke(String user, String... rights) {
    TestBroker.get(
        admin()
            .deleteAcls(bindings(user, rights).stream().map(AclBinding::toFilter).toList())
            .all());
  }

  public static List<AclBinding> bindings(String user, String... rights) {
    List<AclBinding> bindings = new ArrayList<>();
    for (String right : rights) {
      String[] words =
          (right.endsWith("CLUSTER") ? right + " kafka-cluster" : right).split(" ", -1);
      boolean prefixed = words[2].matches(".+\\*");
      bindings.add(
          new AclBinding(
              new ResourcePattern(
                  ResourceType.valueOf(words[1]),
                  prefixed ? words[2].replace("*", "") : words[2],
                  prefixed ? PatternType.PREFIXED : PatternType.LITERAL),
              new AccessControlEntry(
                  Acl.principalOf(user),
                  "*",
                  AclOperation.valueOf(words[0]),
                  AclPermissionType.ALLOW)));
    }
    return bindings;
  }

  /** It lasts an hour. More claims are given as name, value, name, value. */
  public static String token(String user, Object... claims) {
    double now = System.currentTimeMillis() / 1000.0;
    JsonObject all = new JsonObject().put("sub", user).put("iat", now).put("exp", now + 3600);
    for (int i = 0; i < claims.length; i += 2) {
      all.put((String) claims[i], claims[i + 1]);
    }
    return TokenAuthenticator.sign(new Secret(SECRET), all);
  }

  /** A raw connection that has logged in, by Kafka's own SCRAM client. */
  public RawClient raw(String user) {
    RawClient client = broker.raw();
    assertThat(logIn(client.wire(), user, passwordOf(user)).errorCode()).isZero();
    return client;
  }

  /** The answer to the last message of a login. */
  public static SaslAuthenticateResponseData logIn(Wire wire, String user, String password) {
    wire.call(
        SaslHandshakeResponseData.class,
        new SaslHandshakeRequestData().setMechanism("SCRAM-SHA-256"));
    SaslClient scram = scram(user, password);
    try {
      var first = send(wire, scram.evaluateChallenge(new byte[0]));
      return send(wire, scram.evaluateChallenge(first.authBytes()));
    } catch (SaslException e) {
      throw new AssertionError(e);
    }
  }

  /** The answer to the last message of a login by Kafka's own OAUTHBEARER client's message. */
  public static SaslAuthenticateResponseData logIn(Wire wire, String token) {
    wire.call(
        SaslHandshakeResponseData.class,
        new SaslHandshakeRequestData().setMechanism("OAUTHBEARER"));
    try {
      var answer = send(wire, new OAuthBearerClientInitialResponse(token, null).toBytes());
      return answer.authBytes().length == 0 ? answer : send(wire, new byte[] {1});
    } catch (SaslException e) {
      throw new AssertionError(e);
    }
  }

  /** A raw connection that has logged in with the token. */
  public RawClient rawWithToken(String token) {
    RawClient client = broker.raw();
    assertThat(logIn(client.wire(), token).errorMessage()).isNull();
    return client;
  }

  public static SaslAuthenticateResponseData send(Wire wire, byte[] token) {
    return wire.call(
        SaslAuthenticateResponseData.class, new SaslAuthenticateRequestData().setAuthBytes(token));
  }

  public static SaslClient scram(String user, String password) {
    try {
      return new ScramSaslClient.ScramSaslClientFactory()
          .createSaslClient(
              new String[] {"SCRAM-SHA-256"},
              null,
              "kafka",
              "localhost",
              Map.of(),
              callbacks -> {
                for (Callback callback : callbacks) {
                  if (callback instanceof NameCallback name) {
                    name.setName(user);
                  } else if (callback instanceof PasswordCallback secret) {
                    secret.setPassword(password.toCharArray());
                  }
                }
              });
    } catch (SaslException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() {
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
    broker.close();
  }
}
