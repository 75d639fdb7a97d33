package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.record.SchemaFraming;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.parse.SchemaParser;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A filtered replay and a fan-out of earthquake reports, written as JSON or as Avro. */
final class SchemaCosts {
  private static final int PARTITIONS = 6;
  private static final int WARM_UP_REPLAYS = 4;
  private static final int REPLAYS = 5;

  /** {@code %s} is the field by which the workload's readers know a record. */
  private static final String SCHEMA =
      """
      {"type":"record","name":"Report","fields":[{"name":"%s","type":"string"},
        {"name":"id","type":"string"},{"name":"time","type":"long"},{"name":"net","type":"string"},
        {"name":"mag","type":"double"},{"name":"magType","type":"string"},
        {"name":"type","type":"string"},{"name":"place","type":"string"},
        {"name":"felt","type":["null","int"]},
        {"name":"where","type":{"type":"record","name":"Where","fields":[
          {"name":"lat","type":"double"},{"name":"lon","type":"double"},
          {"name":"depth","type":"double"}]}}]}""";

  private final Target target;
  private final boolean isAvro;

  SchemaCosts(Target target, String format) {
    this.target = target;
    isAvro = format.equals("avro");
  }

  /** Prints the medians of some replays, and CPU for each record that is read, sent or not. */
  void replay(int records) throws Exception {
    UnaryOperator<byte[]> encoder = encoder("replay", "mark");
    byte[][] values = new byte[Earthquakes.count()][];
    Arrays.setAll(values, n -> encoder.apply(Earthquakes.withFields(WebReader.MARK, n)));
    target.create("replay", PARTITIONS);
    try (var producer = target.producer(Map.of("batch.size", "65536"))) {
      for (int n = 0; n < records; n++) {
        byte[] key = ("q" + n).getBytes(UTF_8);
        var unused = producer.send(new ProducerRecord<>("replay", key, values[n % values.length]));
      }
    }
    target.expectRecords("replay", PARTITIONS, records);
    var reader = new WebReader(target.httpAddress(), "replay");
    int expected =
        (int)
            IntStream.range(0, records)
                .filter(n -> Earthquakes.parsed(n).getDouble("mag") >= 4.5)
                .count();
    double[] seconds = new double[REPLAYS];
    double[] cpu = new double[REPLAYS];
    for (int run = -WARM_UP_REPLAYS; run < REPLAYS; run++) {
      // The spaces keep one replay from using what the one before has cached.
      String filter = "value.mag >= 4.5" + " ".repeat(run + WARM_UP_REPLAYS);
      double before = target.processes.cpuSecondsWithoutCompilers();
      seconds[Math.max(run, 0)] = reader.overWebSockets(1, "earliest", filter, expected);
      cpu[Math.max(run, 0)] = target.processes.cpuSecondsWithoutCompilers() - before;
    }
    Load.print("replay.server_us_per_record", median(cpu) * 1e6 / records);
    Load.print("replay.records_per_s", records / median(seconds));
  }

  void fanOut(int subscribers, int rate, int warmUpSeconds, int seconds) throws Exception {
    UnaryOperator<byte[]> encoder = encoder("live", "due");
    target.create("live", 1);
    try (var server = new TopicServer(target, "live", TopicServer.By.NOTHING, encoder)) {
      new Fanout(server, target.processes, subscribers, true)
          .measure("fanout", rate, warmUpSeconds, seconds);
    }
  }

  /** Turns a report's JSON into what is written. */
  private UnaryOperator<byte[]> encoder(String topic, String firstField)
      throws IOException, InterruptedException {
    if (!isAvro) {
      return UnaryOperator.identity();
    }
    String text = SCHEMA.formatted(firstField);
    int id = register(topic + "-value", text);
    ParsedSchema schema =
        SchemaParser.parse(new SchemaSource(SchemaType.AVRO, text, List.of()), true);
    return json -> SchemaFraming.frame(id, schema.encode(JsonValue.parse(json, "report"), null));
  }

  private int register(String subject, String text) throws IOException, InterruptedException {
    var address = target.httpAddress();
    String url =
        "http://%s:%d/subjects/%s/versions"
            .formatted(address.getHostString(), address.getPort(), subject);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofString(new JsonObject().put("schema", text).encode()))
            .build();
    var answer = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    if (answer.statusCode() != 200) throw new IllegalStateException(answer.body());
    return new JsonObject(answer.body()).getInteger("id");
  }

  private static double median(double[] figures) {
    return Arrays.stream(figures).sorted().toArray()[figures.length / 2];
  }
}
