package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.soon;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.millrace.bus.Address;
import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.bus.NodeLink;
import dev.millrace.bus.Transport;
import dev.millrace.config.HostPort;
import dev.millrace.model.MemoryPayload;
import dev.millrace.testing.Ports;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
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

  /** Connections are first dealt out in turn, so one of the two starts on another loop. */
  @Test
  void thePeerLinkIsReadOnTheLoopOfItsReceiver() throws Exception {
    awaitDelivery(Transport.PEER, sender, receiver);
    var loop = new CompletableFuture<Thread>();
    receiver.context.runOnContext(unused -> loop.complete(Thread.currentThread()));

    for (String verticle : List.of("one", "another")) {
      soon()
          .until(
              () -> {
                send(
                    Transport.PEER,
                    sender,
                    new Address(receiver.id, verticle),
                    List.of(new byte[2]));
                assertThat(nextAfterProbes(receiver)).hasSize(2);
                return receiver.readingThread.equals(loop.get());
              });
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
    send(transport, from, new Address(to, "any"), messages);
  }

  private static void send(Transport transport, TestPeer from, Address to, List<byte[]> messages) {
    NodeLink link = transport == Transport.PEER ? from.cluster.peerLink() : from.cluster.busLink();
    Context context = from.context;
    context.runOnContext(
        unused -> {
          for (byte[] message : messages) {
            var head = Unpooled.wrappedBuffer(message, 0, 1);
            var payload = new MemoryPayload(Unpooled.wrappedBuffer(message, 1, message.length - 1));
            assertThatNoException()
                .isThrownBy(
                    () -> link.send(context, to, new EncodedEnvelope(head, List.of(payload))));
          }
        });
  }
}
