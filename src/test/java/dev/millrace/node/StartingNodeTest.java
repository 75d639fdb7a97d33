package dev.millrace.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.testing.Ports;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.Test;

class StartingNodeTest {
  /** The port opens before the node is unfenced, so this asks while that change is being stored. */
  @Test
  void metadataIsNeverAnsweredWithoutABroker() {
    int port = Ports.freeBlock(1);
    var disk = new FakeDisk(1);
    var brokers = new CompletableFuture<Integer>();
    var asked = new AtomicBoolean();
    disk.watch(
        (operation, path) -> {
          if (path.endsWith("metadata.journal")
              && !asked.get()
              && sendMetadataRequest(port, brokers)) {
            asked.set(true);
            // Time for a wrong answer to come. The right one waits for this write.
            brokers.copy().completeOnTimeout(0, 700, TimeUnit.MILLISECONDS).join();
          }
        });

    try (var broker = new TestBroker(Path.of("/data")).withDisk(disk).with("tcp.port", port)) {
      broker.start();

      assertThat(asked).isTrue();
      assertThat(TestBroker.get(brokers)).isOne();
    }
  }

  private static boolean sendMetadataRequest(int port, CompletableFuture<Integer> brokers) {
    Wire wire;
    try {
      wire = new Wire(port);
    } catch (UncheckedIOException notListening) {
      return false;
    }
    var unused =
        brokers.completeAsync(
            () -> {
              try (wire) {
                return wire.call(MetadataResponseData.class, new MetadataRequestData())
                    .brokers()
                    .size();
              }
            });
    return true;
  }
}
