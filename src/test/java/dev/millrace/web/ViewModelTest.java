package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.millrace.record.KeyPartitioner;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random writes, deletions, transactions, compaction, retention, added partitions, reconnects and
 * restarts. Every kind of reader must end equal to the {@link TopicModel}. The choices are seeded,
 * the timing is a real node's. {@code -Dseed=N} repeats a run, and {@code -Dseeds=N} tries more.
 */
class ViewModelTest {
  private static final int ROUNDS = 4;
  private static final int STEPS_PER_ROUND = 25;
  private static final int KEYS = 16;

  private static final String[] COMPACTED = {
    "cleanup.policy", "compact,delete",
    "retention.ms", "-1",
    "segment.ms", "100",
    "max.compaction.lag.ms", "100",
    "delete.retention.ms", "100",
    "min.cleanable.dirty.ratio", "0",
    "partitions.allow-rekeying", "true"
  };

  private enum Event {
    COMPACTION,
    RETENTION,
    ADDED_PARTITIONS,
    KEYS_IN_ANY_PARTITION
  }

  @TempDir Path folder;
  private TestBroker broker;
  private TestHttpClient http;
  private KafkaProducer<String, String> transactions;
  private Random random;
  private int serial;

  static Stream<Arguments> runs() {
    long first = Long.getLong("seed", 1);
    return LongStream.range(first, first + Long.getLong("seeds", 1))
        .boxed()
        .flatMap(seed -> Stream.of(Arguments.of(seed, false), Arguments.of(seed, true)));
  }

  @ParameterizedTest(name = "seed {0}, short history: {1}")
  @MethodSource("runs")
  void everyReaderEndsEqualToTheTrueState(long seed, boolean hasShortHistory) throws IOException {
    random = new Random(2 * seed + (hasShortHistory ? 1 : 0));
    broker = new TestBroker(folder);
    if (hasShortHistory) {
      broker.with("views.history-bytes", 2000).with("views.history-ms", 300);
    }
    http = new TestHttpClient(broker.start().httpPort());
    List<World> worlds =
        List.of(
            new World(),
            new World(Event.COMPACTION),
            new World(Event.COMPACTION, Event.RETENTION, Event.ADDED_PARTITIONS),
            new World(Event.RETENTION),
            new World(Event.ADDED_PARTITIONS),
            new World(Event.KEYS_IN_ANY_PARTITION, Event.RETENTION, Event.ADDED_PARTITIONS));
    try {
      for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS_PER_ROUND; step++) {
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
        assertThat(worlds.get(4).readers).allMatch(reader -> reader.resets == 0, "never reset");
      }
    } finally {
      worlds.forEach(World::disconnect);
      broker.close();
    }
  }

  /** Without its tables, the node is like another that has never served these readers. */
  private void restart(List<World> worlds, boolean losesTables) throws IOException {
    worlds.forEach(World::disconnect);
    broker.closeClients();
    transactions = null;
    broker.stop();
    if (losesTables) {
      MoreFiles.deleteRecursively(folder.resolve("views"), RecursiveDeleteOption.ALLOW_INSECURE);
    }
    broker.start();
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
              ? broker.topic(partitions, COMPACTED)
              : broker.topic(partitions, "retention.ms", "-1");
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
        http.grow(topic, ++partitions);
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

    void disconnect() {
      readers.forEach(ModelReader::close);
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
      // Two members that write one key to a store would race with each other.
      boolean splitsKeys =
          events.contains(Event.ADDED_PARTITIONS) || events.contains(Event.KEYS_IN_ANY_PARTITION);
      return switch (kind) {
        case 0, 1 -> new ModelReader.OnSocket(http, topic, model, random, resume);
        case 2, 3 -> new ModelReader.OnPages(http, topic, model, random, resume);
        case 4 -> new ModelReader.OnEvents(http, topic, model, random);
        default -> new ModelReader.InGroup(http, topic, model, random, splitsKeys ? 1 : 2);
      };
    }

    private void lookUp(String key) {
      Integer expected = model.state(new TopicModel.Condition("", any -> true)).get(key);
      JsonNode found =
          http.get("/v1/topics/" + topic + "/keys/" + key).json(expected == null ? 404 : 200);
      assertThat(found.at("/value/serial").asInt(-1)).isEqualTo(expected == null ? -1 : expected);
    }

    private void write() {
      List<TopicModel.Write> writes = randomWrites();
      String records = writes.stream().map(this::jsonOf).collect(Collectors.joining(","));
      JsonNode results = http.produce(topic, records);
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
