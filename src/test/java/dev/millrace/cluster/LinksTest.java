package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.soon;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.NodeLink;
import dev.millrace.bus.Transport;
import dev.millrace.config.HostPort;
import dev.millrace.testing.Ports;
import io.vertx.core.Context;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LinksTest {
  private static TestPeers peers;
  private static List<TestPeer> both;
  private static TestPeer sender;
  private static TestPeer receiver;

  @BeforeAll
  static void form(@TempDir Path root) throws IOException {
    peers = new TestPeers(root);
    both = peers.form(2);
    sender = both.get(0);
    receiver = both.get(1);
    both.forEach(TestPeer::startLinks);
    soon().until(() -> both.stream().allMatch(peer -> peer.cluster.isBusComplete()));
  }

  @AfterAll
  static void stop() {
    peers.close();
  }

  @ParameterizedTest
  @EnumSource
  void messagesArriveWholeAndInOrderEvenBehindAHugeOne(Transport transport)
      throws InterruptedException {
    awaitDelivery(transport, sender, receiver);
    var random = new Random(1);
    List<byte[]> messages =
        IntStream.range(0, 200).mapToObj(n -> new byte[n == 3 ? 40 << 20 : 2 + n * n]).toList();
    messages.forEach(random::nextBytes);

    send(transport, sender, receiver.id, messages);

    for (byte[] message : messages) {
      assertThat(Arrays.equals(nextAfterProbes(receiver), message)).isTrue();
    }
  }

  @Test
  void bothLinksFindANodeThatHasRestartedElsewhere() throws IOException {
    receiver.stop();
    for (Transport transport : Transport.values()) {
      send(transport, sender, receiver.id, List.of(new byte[1]));
    }
    receiver.address = new HostPort("127.0.0.2", Ports.freeBlock(5));

    receiver.start(both).startLinks();

    for (Transport transport : Transport.values()) {
      awaitDelivery(transport, sender, receiver);
      awaitDelivery(transport, receiver, sender);
    }
    assertThat(both).noneMatch(peer -> peer.fatal.isDone());
  }

  /** Probes with messages of one byte, which names the transport, until one arrives. */
  static void awaitDelivery(Transport transport, TestPeer from, TestPeer to) {
    byte[] probe = {(byte) transport.name().charAt(0)};
    to.inbox.clear();
    soon()
        .until(
            () -> {
              send(transport, from, to.id, List.of(probe));
              return Arrays.equals(to.inbox.poll(100, MILLISECONDS), probe);
            });
  }

  private static byte[] nextAfterProbes(TestPeer peer) throws InterruptedException {
    byte[] message = peer.inbox.poll(30, SECONDS);
    return message != null && message.length == 1 ? nextAfterProbes(peer) : message;
  }

  private static void send(Transport transport, TestPeer from, int to, List<byte[]> messages) {
    NodeLink link = transport == Transport.PEER ? from.cluster.peerLink() : from.cluster.busLink();
    Context context = from.context;
    context.runOnContext(unused -> messages.forEach(message -> link.send(context, to, message)));
  }
}
