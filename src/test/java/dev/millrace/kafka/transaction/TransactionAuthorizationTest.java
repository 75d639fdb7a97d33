package dev.millrace.kafka.transaction;

import static dev.millrace.testing.RawClient.until;
import static org.apache.kafka.common.protocol.Errors.CLUSTER_AUTHORIZATION_FAILED;
import static org.apache.kafka.common.protocol.Errors.GROUP_AUTHORIZATION_FAILED;
import static org.apache.kafka.common.protocol.Errors.TOPIC_AUTHORIZATION_FAILED;
import static org.apache.kafka.common.protocol.Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.RawTransactor;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransactionAuthorizationTest {
  @Test
  void eachStepNeedsKafkasAcls(@TempDir Path folder) {
    try (var secured = new Secured(new TestBroker(folder)).start()) {
      Named topic = secured.raw("admin").topic(1);
      String user = secured.user();
      Wire wire = secured.raw(user).wire();
      var producer = new RawTransactor(wire, "id");
      assertThat(
              List.of(
                  producer.findCoordinator(),
                  producer.init(60_000, 5),
                  producer.describe().errorCode()))
          .containsOnly(TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code());

      secured.allow(user, "WRITE TRANSACTIONAL_ID id");
      until(() -> producer.init(60_000, 5) == 0);
      var offset = producer.offsetCommit("g", topic, 1);
      assertThat(
              List.of(
                  producer.add(topic.name(), List.of(0), false, 3).get(0),
                  producer.write(topic, 0, 0, "v", 12),
                  producer.commitOffset(offset, 5)))
          .containsOnly(TOPIC_AUTHORIZATION_FAILED.code());

      secured.allow(user, "WRITE TOPIC " + topic.name(), "READ TOPIC " + topic.name());
      assertThat(producer.write(topic, 0, 0, "v", 12)).isZero();
      assertThat(List.of(producer.addGroup("g", 4), producer.commitOffset(offset, 5)))
          .containsOnly(GROUP_AUTHORIZATION_FAILED.code());
      assertThat(producer.abortByHand(topic, producer.epoch))
          .isEqualTo(CLUSTER_AUTHORIZATION_FAILED.code());

      secured.allow(user, "READ GROUP g");
      assertThat(producer.commitOffset(offset, 5)).isZero();
      assertThat(listed(wire)).isOne();

      secured.revoke(user, "WRITE TRANSACTIONAL_ID id");
      assertThat(
              List.of(
                  producer.write(topic, 0, 1, "v", 11),
                  producer.commitOffset(offset, 5),
                  producer.end(true, 5)))
          .containsOnly(TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code());
      assertThat(producer.write(topic, 0, 1, "v", 12))
          .as("a write that the coordinator has vouched for already")
          .isEqualTo(TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code());
      assertThat(listed(wire)).isZero();
    }
  }

  private static int listed(Wire wire) {
    return wire.call(ListTransactionsResponseData.class, new ListTransactionsRequestData())
        .transactionStates()
        .size();
  }
}
