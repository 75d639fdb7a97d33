package dev.millrace.kafka.records;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.disk.RealDisk;
import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import dev.millrace.testing.TestBroker;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The records that an owner reads ahead for a fetch, when the fetch cannot use them. */
class FetchSamplesTest {
  private final List<FileChannel> segments = new CopyOnWriteArrayList<>();
  @AutoClose private TestBroker broker;

  @BeforeEach
  void start(@TempDir Path folder) {
    broker = new TestBroker(folder).with("event-loops", 2).withDisk(notingSegments()).start();
  }

  @Test
  void theyKeepNoFileOpen() {
    RawClient client = broker.raw();
    Named topic = client.topic(2);
    for (int partition = 0; partition < 2; partition++) {
      client.store(topic, partition, Batches.ofSize(1000));
      client.store(topic, partition, Batches.ofSize(1000));
    }

    assertThat(sizes(client, fetching(topic, fetchAt(0, 0), fetchAt(1, 0)).setMaxBytes(2000)))
        .containsExactly(2000, 0);
    assertThat(sizes(client, fetching(topic, fetchAt(0, 0)).setMaxBytes(1500)))
        .containsExactly(1000);
    assertThat(sizes(client, fetching(topic, fetchAt(1, 0).setPartitionMaxBytes(1500))))
        .containsExactly(1000);
    client.delete(topic);

    assertThat(segments).isNotEmpty();
    await().until(() -> segments.stream().noneMatch(FileChannel::isOpen));
  }

  @Test
  void aPartOfTheNewRecordsIsNotCountedAsRead() throws Exception {
    RawClient client = broker.raw();
    Named topic = client.topic(1);
    for (int i = 0; i < 20; i++) {
      client.store(topic, 0, Batches.ofSize(8000));
    }

    assertThat(sizes(client, fetching(topic, fetchAt(0, 0)))).containsExactly(160_000);

    try (var in =
        URI.create("http://127.0.0.1:" + broker.httpPort() + "/metrics").toURL().openStream()) {
      assertThat(new String(in.readAllBytes(), StandardCharsets.UTF_8))
          .contains("millrace_bytes_out_total 160000.0");
    }
  }

  private static List<Integer> sizes(RawClient client, FetchRequestData request) {
    return client
        .wire()
        .call(FetchResponseData.class, request)
        .responses()
        .get(0)
        .partitions()
        .stream()
        .map(partition -> partition.records().sizeInBytes())
        .toList();
  }

  private Disk notingSegments() {
    Disk real = new RealDisk();
    return (Disk)
        Proxy.newProxyInstance(
            Disk.class.getClassLoader(),
            new Class<?>[] {Disk.class},
            (proxy, method, arguments) -> {
              try {
                Object result = method.invoke(real, arguments);
                if (result instanceof DiskFile file && arguments[0].toString().endsWith(".log")) {
                  segments.add(file.channel());
                }
                return result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }
}
