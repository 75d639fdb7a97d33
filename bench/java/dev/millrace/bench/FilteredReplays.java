package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Reads a topic of earthquake reports from its start, under filters of several kinds. */
final class FilteredReplays {
  private static final String TOPIC = "replay";
  private static final int PARTITIONS = 6;
  private static final int WRITERS = 4;
  private static final int RECORDS_PER_POST = 500;

  /** {@code matches} says the same as the filter of a record's number, to check the count. */
  private record Kind(String name, String filter, IntPredicate matches) {}

  private static final List<Kind> KINDS =
      List.of(
          new Kind("comparison", "value.mag >= 4.5", n -> mag(n) >= 4.5),
          new Kind(
              "arithmetic",
              "value.mag * 4 - 1 > 9 && value.where.depth / 2 < 5",
              n ->
                  mag(n) > 2.5
                      && Earthquakes.parsed(n).getJsonObject("where").getDouble("depth") < 10),
          new Kind("text", "value.place.contains('Alaska')", n -> place(n).contains("Alaska")),
          new Kind(
              "pattern",
              "value.place.matches('(?i)nevada|hawaii')",
              n -> place(n).contains("Nevada") || place(n).contains("Hawaii")),
          new Kind(
              "missing_field", "value.alert == 'red' || key.endsWith('99')", n -> n % 100 == 99),
          new Kind(
              "header", "headers.net in ['us', 'hv']", n -> Set.of("us", "hv").contains(net(n))),
          new Kind("nearly_all", "value.mag > 0", n -> mag(n) > 0),
          new Kind("unfiltered", "", n -> true));

  private FilteredReplays() {}

  /** The very first replay is timed too, so it includes loading and compiling the code. */
  static void measure(Target target, int records, List<String> only) throws Exception {
    target.create(TOPIC, PARTITIONS);
    try (var producer = target.producer(Map.of("batch.size", "65536"))) {
      for (int n = 0; n < records; n++) {
        var record =
            new ProducerRecord<>(
                TOPIC, ("q" + n).getBytes(UTF_8), Earthquakes.withFields(WebReader.MARK, n));
        record.headers().add("net", net(n).getBytes(UTF_8));
        var unused = producer.send(record);
      }
    }
    target.expectRecords(TOPIC, PARTITIONS, records);
    var reader = new WebReader(target.httpAddress(), TOPIC);
    for (Kind kind : KINDS) {
      if (only.isEmpty() || only.contains(kind.name())) {
        int expected = (int) IntStream.range(0, records).filter(kind.matches()).count();
        // The spaces keep one replay from using what the one before has cached.
        Load.print(
            kind.name() + ".websocket_s",
            reader.overWebSockets(1, "earliest", kind.filter(), expected));
        Load.print(kind.name() + ".events_s", reader.overEvents(kind.filter() + " ", expected));
        Load.print(kind.name() + ".pages_s", reader.overPages(kind.filter() + "  ", expected));
      }
    }
    writeOverHttp(target, records / 2);
  }

  /** For the peak of memory, which these writes raise. */
  private static void writeOverHttp(Target target, int records) throws Exception {
    target.create("posted", PARTITIONS);
    byte[] body =
        IntStream.range(0, RECORDS_PER_POST)
            .mapToObj(
                n ->
                    "{\"key\":\"q"
                        + n
                        + "\",\"value\":"
                        + new String(Earthquakes.line(n), UTF_8)
                        + "}")
            .collect(Collectors.joining(",", "{\"records\":[", "]}"))
            .getBytes(UTF_8);
    var writer = new WebReader(target.httpAddress(), "posted");
    int postsEach = Math.max(1, records / RECORDS_PER_POST / WRITERS);
    Callable<Void> posting =
        () -> {
          for (int i = 0; i < postsEach; i++) writer.post(body);
          return null;
        };
    ExecutorService threads = Executors.newFixedThreadPool(WRITERS);
    long start = System.nanoTime();
    try {
      for (var done : threads.invokeAll(Collections.nCopies(WRITERS, posting))) done.get();
    } finally {
      threads.shutdown();
    }
    Load.print(
        "http_writes.records_per_s",
        postsEach * WRITERS * RECORDS_PER_POST / Load.secondsSince(start));
  }

  private static double mag(int number) {
    return Earthquakes.parsed(number).getDouble("mag");
  }

  private static String place(int number) {
    return Earthquakes.parsed(number).getString("place");
  }

  private static String net(int number) {
    return Earthquakes.parsed(number).getString("net");
  }
}
