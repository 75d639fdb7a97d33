package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.testing.Ports;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random writes, deletions, transactions, compaction, retention, added partitions, reconnects,
 * groups that lose their offsets, restarts and restored folders. Every kind of reader must end
 * equal to the {@link TopicModel}. The choices are seeded, the timing is a real node's. {@code
 * -Dseed=N} repeats a run, and {@code -Dseeds=N} tries more.
 */
class ViewModelTest {
  private static final int ROUNDS = 4;

  private static final int KEYS = 16;

  private static final Map<String, String> COMPACTED =
      Map.of(
          "cleanup.policy",
          "compact,delete",
          "retention.ms",
          "-1",
          "segment.ms",
          "100",
          "max.compaction.lag.ms",
          "100",
          "delete.retention.ms",
          "100",
          "min.cleanable.dirty.ratio",
          "0",
          "partitions.allow-rekeying",
          "true");

  private enum Event {
    COMPACTION,
    RETENTION,
    ADDED_PARTITIONS,
    KEYS_IN_ANY_PARTITION
  }

  @TempDir Path folder;
  private final List<TestBroker> nodes = new ArrayList<>();

  /** The node that Kafka's clients start from. */
  private TestBroker broker;

  private KafkaProducer<String, String> transactions;
  private Random random;
  private int serial;

  static LongStream seeds() {
    long first = Long.getLong("seed", 1);
    return LongStream.range(first, first + Long.getLong("seeds", 1));
  }

  static Stream<Arguments> runs() {
    return seeds()
        .boxed()
        .flatMap(seed -> Stream.of(Arguments.of(seed, false), Arguments.of(seed, true)));
  }

  @ParameterizedTest(name = "seed {0}, short history: {1}")
  @MethodSource("runs")
  void everyReaderEndsEqualToTheTrueState(long seed, boolean hasShortHistory) throws IOException {
    run(seed, hasShortHistory, 1, 6);
  }

  @Tag("heavy")
  @ParameterizedTest(name = "seed {0}, short history: {1}")
  @MethodSource("runs")
  void alsoAfterManySteps(long seed, boolean hasShortHistory) throws IOException {
    run(seed, hasShortHistory, 1, 25);
  }

  @Tag("heavy")
  @ParameterizedTest(name = "seed {0}, short history: {1}")
  @MethodSource("runs")
  void alsoWhenEachConnectionGoesToAnyOfThreeNodes(long seed, boolean hasShortHistory)
      throws IOException {
    run(seed, hasShortHistory, 3, 10);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void alsoAfterTheFolderIsPutBackFromACopy(long seed) throws IOException {
    random = new Random(seed);
    start(1, false);
    List<World> worlds = newWorlds();
    try {
      stop(worlds, 0);
      TestFolders.copy(folder.resolve("0"), folder.resolve("copy"));
      List<Runnable> restores = worlds.stream().map(World::backUp).toList();
      broker.start();
      for (int step = 0; step < 4; step++) {
        worlds.forEach(World::step);
      }
      worlds.forEach(World::requireEqual);
      stop(worlds, 0);
      TestFolders.replace(folder.resolve("0"), folder.resolve("copy"));
      broker.start();
      restores.forEach(Runnable::run);
      worlds.forEach(World::requireEqual);
    } finally {
      worlds.forEach(World::disconnect);
      broker.close();
    }
  }

  private List<World> newWorlds() {
    return List.of(
        new World(),
        new World(Event.COMPACTION),
        new World(Event.COMPACTION, Event.RETENTION, Event.ADDED_PARTITIONS),
        new World(Event.RETENTION),
        new World(Event.ADDED_PARTITIONS),
        new World(Event.KEYS_IN_ANY_PARTITION, Event.RETENTION, Event.ADDED_PARTITIONS));
  }

  private void run(long seed, boolean hasShortHistory, int nodeCount, int stepsPerRound)
      throws IOException {
    random = new Random(2 * seed + (hasShortHistory ? 1 : 0));
    start(nodeCount, hasShortHistory);
    List<World> worlds = newWorlds();
    try {
      for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < stepsPerRound; step++) {
          worlds.forEach(World::step);
        }
        if (round % 2 == 0) {
          restart(worlds, round == 0 ? hasShortHistory : !hasShortHistory);
        } else {
          worlds.forEach(World::requireEqual);
        }
      }
      if (!hasShortHistory) {
        assertThat(worlds.get(0).readers).allMatch(reader -> reader.resets == 0, "never reset");
        assertThat(worlds.get(4).readers)
            .filteredOn(reader -> !(reader instanceof ModelReader.InGroup))
            .allMatch(reader -> reader.resets == 0, "never reset");
      }
    } finally {
      worlds.forEach(World::disconnect);
      nodes.forEach(TestBroker::close);
    }
  }

  private void start(int nodeCount, boolean hasShortHistory) {
    List<Integer> ports = Stream.generate(() -> Ports.freeBlock(5)).limit(nodeCount).toList();
    String members =
        IntStream.range(0, nodeCount)
            .mapToObj(id -> id + "@127.0.0.1:" + ports.get(id))
            .collect(Collectors.joining(","));
    for (int id = 0; id < nodeCount; id++) {
      var node = new TestBroker(folder.resolve("" + id)).with("node", id);
      if (nodeCount > 1) {
        node.with("cluster.port", ports.get(id)).with("cluster.members", members);
      }
      if (hasShortHistory) {
        node.with("views.history-bytes", 2000).with("views.history-ms", 300);
      }
      nodes.add(node);
    }
    broker = nodes.get(0);
    nodes.stream()
        .map(node -> CompletableFuture.runAsync(node::start, job -> new Thread(job).start()))
        .toList()
        .forEach(CompletableFuture::join);
    awaitCluster();
  }

  /** Without its tables, a node is like another that has never served these readers. */
  private void restart(List<World> worlds, boolean losesTables) throws IOException {
    int id = random.nextInt(nodes.size());
    stop(worlds, id);
    if (losesTables) {
      MoreFiles.deleteRecursively(
          folder.resolve(id + "/views"), RecursiveDeleteOption.ALLOW_INSECURE);
    }
    nodes.get(id).start();
    awaitCluster();
  }

  private void stop(List<World> worlds, int id) {
    worlds.forEach(World::disconnect);
    broker.closeClients();
    transactions = null;
    nodes.get(id).stop();
  }

  private void awaitCluster() {
    for (TestBroker node : nodes) {
      await()
          .pollDelay(Duration.ZERO)
          .atMost(Duration.ofSeconds(60))
          .until(
              () -> new TestHttpClient(node.httpPort()).get("/v1/cluster").json(200),
              cluster ->
                  cluster.get("nodes").size() == nodes.size()
                      && !cluster.findValuesAsText("fenced").contains("true")
                      && cluster.get("underReplicated").asInt() + cluster.get("leaderless").asInt()
                          == 0);
    }
  }

  private TestHttpClient anyNode() {
    return new TestHttpClient(nodes.get(random.nextInt(nodes.size())).httpPort());
  }

  /** One topic, with its model and its readers. */
  private final class World {
    final List<ModelReader> readers = new ArrayList<>();
    private final Set<Event> events;
    private final TopicModel model = new TopicModel();
    private final String topic;
    private int partitions = 1 + random.nextInt(3);

    World(Event... events) {
      this.events = Set.of(events);
      topic =
          this.events.contains(Event.COMPACTION)
              ? createTopic(COMPACTED)
              : createTopic(Map.of("retention.ms", "-1"));
      IntStream.range(0, 4).forEach(unused -> write());
      IntStream.range(0, 6).forEach(kind -> readers.add(newReader(kind)));
    }

    void step() {
      int choice = random.nextInt(100);
      if (choice < 8) {
        writeInTransaction();
      } else if (choice < 14 && events.contains(Event.RETENTION)) {
        model.expireSome(random).ifPresent(at -> deleteBefore(at.getKey(), at.getValue()));
      } else if (choice >= 14 && choice < 17 && events.contains(Event.ADDED_PARTITIONS)) {
        anyNode().grow(topic, ++partitions);
        model.onPartitionsAdded();
      } else if (choice >= 17 && choice < 25) {
        readers.add(newReader(random.nextInt(6)));
      } else {
        write();
      }
      for (ModelReader reader : readers) {
        int action = random.nextInt(20);
        if (action == 0) {
          reader.close();
        } else if (action < 8) {
          reader.step(false);
        }
      }
      lookUp("k" + random.nextInt(KEYS));
    }

    void requireEqual() {
      await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofSeconds(15))
          .until(this::unequalAfterStep, List::isEmpty);
    }

    /**
     * Returns what to do once the copy is put back. The topic then grows past its readers'
     * positions before they return, so that these look sound.
     */
    Runnable backUp() {
      Runnable restoreModel = model.backUp();
      int partitionsThen = partitions;
      return () -> {
        restoreModel.run();
        if (partitions > partitionsThen) {
          anyNode().grow(topic, partitions);
          model.onPartitionsAdded();
        }
        IntStream.range(0, 12).forEach(unused -> write());
        readers.removeIf(reader -> !reader.survivesRestore());
      };
    }

    void disconnect() {
      readers.forEach(ModelReader::close);
    }

    private String createTopic(Map<String, String> settings) {
      var created =
          new NewTopic("t" + serial++, partitions, (short) nodes.size()).configs(settings);
      TestBroker.get(broker.admin().createTopics(List.of(created)).all());
      return created.name();
    }

    private List<String> unequalAfterStep() {
      readers.forEach(reader -> reader.step(true));
      return readers.stream()
          .filter(reader -> !reader.state().equals(model.state(reader.condition)))
          .map(
              reader ->
                  events
                      + " "
                      + reader
                      + " has "
                      + reader.state()
                      + ", not "
                      + model.state(reader.condition))
          .toList();
    }

    private ModelReader newReader(int kind) {
      ModelReader.Resume resume =
          kind % 2 == 0 ? ModelReader.Resume.TOKEN : ModelReader.Resume.OFFSETS_ONLY;
      Supplier<TestHttpClient> http = ViewModelTest.this::anyNode;
      return switch (kind) {
        case 0, 1 -> new ModelReader.OnSocket(http, topic, model, random, resume);
        case 2, 3 -> new ModelReader.OnPages(http, topic, model, random, resume);
        case 4 -> new ModelReader.OnEvents(http, topic, model, random);
        default -> new ModelReader.InGroup(http, topic, model, random);
      };
    }

    private void lookUp(String key) {
      Integer expected = model.state(new TopicModel.Condition("", any -> true)).get(key);
      JsonNode found =
          anyNode().get("/v1/topics/" + topic + "/keys/" + key).json(expected == null ? 404 : 200);
      assertThat(found.at("/value/serial").asInt(-1)).isEqualTo(expected == null ? -1 : expected);
    }

    private void write() {
      List<TopicModel.Write> writes = randomWrites();
      String records = writes.stream().map(this::jsonOf).collect(Collectors.joining(","));
      JsonNode results = anyNode().produce(topic, records);
      for (int i = 0; i < writes.size(); i++) {
        model.add(
            writes.get(i),
            results.get(i).get("partition").asInt(),
            results.get(i).get("offset").asLong());
      }
    }

    private String jsonOf(TopicModel.Write write) {
      return "{'key':'%s','timestamp':%d%s%s}"
          .formatted(
              write.key(),
              write.timestamp(),
              events.contains(Event.KEYS_IN_ANY_PARTITION)
                  ? ",'partition':" + random.nextInt(partitions)
                  : "",
              write.owner() == null
                  ? ""
                  : ",'value':%s,'headers':[{'name':'owner','text':'%d'}]"
                      .formatted(write.value(), write.owner()));
    }

    private void writeInTransaction() {
      if (transactions == null) {
        transactions =
            broker.producer(
                Map.of("transactional.id", "model", "retry.backoff.ms", 5, "linger.ms", 0));
        transactions.initTransactions();
      }
      boolean commits = random.nextBoolean();
      transactions.beginTransaction();
      for (TopicModel.Write write : randomWrites()) {
        int partition = KeyPartitioner.partitionOf(write.key().getBytes(UTF_8), partitions);
        var record =
            new ProducerRecord<>(topic, partition, write.timestamp(), write.key(), write.value());
        record.headers().add("owner", String.valueOf(write.owner()).getBytes(UTF_8));
        long offset = TestBroker.get(transactions.send(record)).offset();
        if (commits) {
          model.add(write, partition, offset);
        }
      }
      if (commits) {
        transactions.commitTransaction();
      } else {
        transactions.abortTransaction();
      }
    }

    /** Their timestamps are in no order. */
    private List<TopicModel.Write> randomWrites() {
      return Stream.generate(
              () ->
                  new TopicModel.Write(
                      "k" + random.nextInt(KEYS),
                      random.nextInt(4) == 0 ? null : random.nextInt(3),
                      serial++,
                      1 + random.nextInt(50)))
          .limit(1 + random.nextInt(6))
          .toList();
    }

    private void deleteBefore(int partition, long offset) {
      var before =
          Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(offset));
      TestBroker.get(broker.admin().deleteRecords(before).all());
    }
  }
}
