package dev.millrace.kafka.group;

import static dev.millrace.kafka.group.StockConsumer.awaitShares;
import static dev.millrace.kafka.group.StockConsumer.pollUntil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.group.StockConsumer.Protocol;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a closed connection does to a member, with real sockets. */
class TakeoverTest {
  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"EAGER", "BROKER_ASSIGNED"})
  void aLiveConsumerWhoseConnectionDropsAndReturnsKeepsItsPartitions(Protocol protocol)
      throws IOException {
    try (var link = new DisconnectingProxy();
        var broker = new TestBroker(folder).with("tcp.advertised", link.address()).start()) {
      link.forwardTo(broker.port());
      String topic = broker.topic(1);
      StockConsumer member = new StockConsumer(broker, protocol, topic).subscribe(topic);
      awaitShares(List.of(member), 1);
      String memberId = member.client.groupMetadata().memberId();
      // A member of another group, cut off for good just after, shows when the grace has run out.
      var witness = new RawGroup(broker);
      witness.stableMember();

      assertThat(link.disconnectAll()).isPositive();
      witness.wire.close();
      RawGroup observer = witness.reconnected(broker);
      pollUntil(
          List.of(member),
          () -> observer.commit(observer.commitRequest(1, 0), 8).equals(List.of(Errors.NONE)));

      var group =
          TestBroker.get(broker.admin().describeConsumerGroups(List.of(topic)).all()).get(topic);
      assertThat(group.members()).extracting(each -> each.consumerId()).containsExactly(memberId);
      assertThat(member.givenUp).isEmpty();
      assertThat(member.client.assignment()).hasSize(1);
    }
  }

  @Test
  void aStandbyTakesOverFromADeadConsumerWithoutWaitingOutItsSession() {
    try (var broker = new TestBroker(folder).with("groups.session-timeout-ms", 3_600_000).start()) {
      var dead = new RawGroup(broker);
      dead.send(dead.consumerJoin("dead"));
      StockConsumer standby =
          new StockConsumer(broker, Protocol.BROKER_ASSIGNED, dead.id).subscribe(dead.topic);

      dead.wire.close();

      awaitShares(List.of(standby), 2);
    }
  }
}
