package dev.millrace.client;

import static dev.millrace.client.ClientFixture.fails;
import static dev.millrace.client.ClientFixture.get;
import static dev.millrace.client.ClientFixture.soon;
import static dev.millrace.client.ClientFixture.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.MillraceException.Code;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class SecuredClientTest {
  @Test
  void worksOverTlsWithTheLeastRightsAndNamesWhatIsMissing(@TempDir Path folder) {
    var certificates = new Certificates(folder);
    Vertx vertx = Vertx.vertx();
    try (var secured =
        new Secured(new TestBroker(folder.resolve("data"))).withTls(certificates).start()) {
      String topic = secured.topic();
      String user = secured.user();
      var options = new ClientOptions().setServers(secured.broker().bootstrap());
      fails(MillraceClient.connect(vertx, options), Code.TLS);
      fails(
          MillraceClient.connect(vertx, options.setTrustedCertificates(certificates.authority())),
          Code.UNAUTHORIZED);
      fails(
          MillraceClient.connect(vertx, options.setCredentials(user, "wrong")), Code.UNAUTHORIZED);
      MillraceClient client =
          get(
              MillraceClient.connect(
                  vertx, options.setCredentials(user, Secured.passwordOf(user))));
      var member = new SubscribeOptions().setGroup("g");

      fails(client.send(topic, NewRecord.of("refused")), Code.FORBIDDEN);
      fails(client.subscribe(topic), Code.FORBIDDEN);
      fails(client.get(topic, "k"), Code.FORBIDDEN);
      fails(client.view(topic), Code.FORBIDDEN);
      secured.allow(user, "READ TOPIC " + topic, "WRITE TOPIC " + topic);
      fails(client.subscribe(topic, member), Code.FORBIDDEN);
      secured.allow(user, "READ GROUP g");

      get(client.send(topic, NewRecord.of("allowed").withKey("k")));
      assertThat(get(client.get(topic, "k"))).isPresent();
      View view = get(client.view(topic));
      assertThat(view.size()).isOne();
      Subscription subscription = get(client.subscribe(topic, member));
      List<String> texts = texts(subscription);
      soon(() -> assertThat(texts).containsExactly("allowed"));
      fails(client.topics().delete(topic), Code.FORBIDDEN);
      Promise<Void> end = Promise.promise();
      subscription.exceptionHandler(end::fail);
      Promise<Void> viewEnd = Promise.promise();
      view.exceptionHandler(viewEnd::fail);
      secured.revoke(user, "READ TOPIC " + topic);
      fails(viewEnd.future(), Code.FORBIDDEN);
      fails(end.future(), Code.FORBIDDEN);
      get(client.close());
    } finally {
      get(vertx.close());
    }
  }
}
