package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Lookups and snapshots in a compacted topic of orders, 20 for each customer. */
final class Orders {
  private static final int PER_CUSTOMER = 20;
  private static final int PARTITIONS = 6;
  private static final int LOOKUPS = 5000;
  private static final int SNAPSHOTS = 200;

  private final Target target;
  private final String topic;
  private final int keys;
  private final WebReader reader;
  private final Random random = new Random(1);

  Orders(Target target, String topic, int keys) {
    this.target = target;
    this.topic = topic;
    this.keys = keys / PER_CUSTOMER * PER_CUSTOMER;
    reader = new WebReader(target.httpAddress(), topic);
  }

  Orders fill() throws Exception {
    target.create(topic, PARTITIONS, "cleanup.policy=compact");
    try (var producer = target.producer(Map.of("batch.size", "262144"))) {
      for (int n = 0; n < keys; n++) {
        int customer = n % customers();
        String order =
            "{"
                + WebReader.MARK
                + "\"customer\":\"c"
                + customer
                + "\",\"account\":"
                + customer
                + ",\"status\":\"open\",\"total\":"
                + n % 997
                + ".5}";
        var unused =
            producer.send(
                new ProducerRecord<>(topic, ("o" + n).getBytes(UTF_8), order.getBytes(UTF_8)));
      }
    }
    target.expectRecords(topic, PARTITIONS, keys);
    return this;
  }

  /** The first of each, which builds the table and the index, or after a restart finds them. */
  void measureFirst(String name) throws IOException {
    double cpu = target.processes.cpuSeconds();
    Load.print(name + ".first_lookup_s", lookUp() / 1e9);
    Load.print(name + ".first_customer_s", readCustomer() / 1e9);
    Load.print(name + ".server_cpu_s", target.processes.cpuSeconds() - cpu);
  }

  void measureWarm() throws Exception {
    Latency.print("lookup", timedAfterWarmUp(LOOKUPS, this::lookUp));
    Latency.print("customer", timedAfterWarmUp(SNAPSHOTS, this::readCustomer));
  }

  /**
   * Readers open the same snapshot at once, of a topic that nobody has read by key. Their cost is
   * given in multiples of what one reader costs on a topic like it.
   */
  static void measureCrowd(Target target, int keys, int readers) throws Exception {
    // No index serves the second filter.
    var filters =
        new TreeMap<>(
            Map.of("indexed", "value.customer == 'c7'", "scanned", "value.account * 2 == 14"));
    for (var filter : filters.entrySet()) {
      String name = filter.getKey();
      new Orders(target, name + "-rehearsal", keys).fill().open(readers, filter.getValue());
      Cost one = new Orders(target, name + "-one", keys).fill().open(1, filter.getValue());
      Cost all = new Orders(target, name + "-all", keys).fill().open(readers, filter.getValue());
      Load.print(name + ".one_reader_s", one.seconds());
      Load.print(name + ".all_readers_s", all.seconds());
      Load.print(
          name + ".cpu_in_single_readers", all.cpuSeconds() / Math.max(one.cpuSeconds(), 0.01));
    }
  }

  private record Cost(double seconds, double cpuSeconds) {}

  private Cost open(int readers, String filter) throws Exception {
    double cpu = target.processes.cpuSeconds();
    double seconds = reader.overWebSockets(readers, "snapshot", filter, PER_CUSTOMER);
    var cost = new Cost(seconds, target.processes.cpuSeconds() - cpu);
    target.delete(topic);
    return cost;
  }

  private long lookUp() throws IOException {
    int order = random.nextInt(keys);
    long start = System.nanoTime();
    String record = reader.lookUp("o" + order);
    long nanos = System.nanoTime() - start;
    if (!record.contains("\"c" + order % customers() + "\""))
      throw new IllegalStateException("o" + order + " is " + record);
    return nanos;
  }

  private long readCustomer() throws IOException {
    String filter = "value.customer == 'c" + random.nextInt(customers()) + "'";
    return (long) (1e9 * reader.overWebSockets(1, "snapshot", filter, PER_CUSTOMER));
  }

  private int customers() {
    return keys / PER_CUSTOMER;
  }

  private static long[] timedAfterWarmUp(int count, Callable<Long> nanos) throws Exception {
    long[] timed = new long[count];
    for (int i = 0; i < 2 * count; i++) {
      timed[i % count] = nanos.call();
    }
    return timed;
  }
}
