package dev.millrace.drill;

import static dev.millrace.drill.NodeProcesses.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Ports;
import dev.millrace.testing.Postgres;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's Connect example: PostgreSQL, Debezium in a stock worker, and a WebSocket. */
@Tag("heavy")
class ConnectExampleIT {
  private static final String TOPIC = "shop.public.orders";
  private static final String WORKER = "java -cp 'target/worker/*'";

  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final List<String> expected = new ArrayList<>();
  @AutoClose private DocsExample example;
  @AutoClose private DrillWebSocket subscriber;
  @AutoClose private BrokerProcess broker;
  @AutoClose private Postgres postgres;
  private RestClient worker;

  @BeforeEach
  void prepare(@TempDir Path folder) throws IOException {
    example = new DocsExample(Path.of("docs/streams-and-connect.md"), "connect", folder);
    postgres = Postgres.startWithLogicalWal();
    broker = new BrokerProcess(folder.resolve("data"), "-Xmx256m").start();
    worker = new RestClient("127.0.0.1:" + Ports.freeBlock(1));
    example.edit("worker.properties", "127.0.0.1:9092", broker.bootstrap());
    example.edit("worker.properties", "127.0.0.1:8083", worker.address());
    example.edit("connector.json", "5432", String.valueOf(postgres.port()));
    psql(Postgres.DATABASE, "--file=shop.sql");

    var rest = new RestClient("127.0.0.1:" + broker.httpPort());
    rest.post("/v1/topics", "{'name':'" + TOPIC + "'}");
    subscriber = new DrillWebSocket(rest, this::onMessage);
    subscriber.send("subscribe", "'topic':'" + TOPIC + "','from':'earliest'");
  }

  @Test
  void eachChangeReachesASubscriberOnceThroughAStopAndACrashOfTheWorker() throws IOException {
    example.start(WORKER);
    await().atMost(TIMEOUT).failFast(example::checkAlive).ignoreExceptions().until(this::isReady);
    example.run("bash", "-c", example.shown("curl").replace("127.0.0.1:8083", worker.address()));
    expected.add("1 r null > 2 flour");
    awaitExpected();
    changeOrder(2);
    awaitExpected();

    example.stop();
    changeOrder(3);
    example.start(WORKER);
    awaitExpected();

    example.kill();
    changeOrder(4);
    example.start(WORKER);
    awaitExpected();

    changeOrder(5);
    awaitExpected();
    assertThat(worker.get("/connectors/shop/status").at("/tasks/0/state").asText())
        .isEqualTo("RUNNING");
    example.kill();
    assertThat(runThePagesScript())
        .contains("{\"id\":5} u { id: 5, item: 'rye', quantity: 7, price: 1.25 }");
  }

  /** Until it has printed a line for each change. */
  private String runThePagesScript() throws IOException {
    String untilDone =
        """
        const print = console.log;
        let left = %d;
        console.log = (...line) => (print(...line), --left || process.exit());
        setTimeout(() => process.exit(1), 60_000);
        """
            .formatted(expected.size());
    String script = example.shown("const socket").replace(":8080", ":" + broker.httpPort());
    return example.run("node", "--experimental-websocket", "--eval", untilDone + script);
  }

  private boolean isReady() {
    return worker.fetch("/health").statusCode() == 200;
  }

  private void changeOrder(int id) throws IOException {
    psql(
        "shop",
        "--command=insert into orders values (" + id + ", 'rye', 1)",
        "--command=update orders set quantity = 7 where id = " + id,
        "--command=delete from orders where id = " + id);
    for (String change : List.of("c null > 1 rye", "u 1 rye > 7 rye", "d 7 rye > null", "gone")) {
      expected.add(id + " " + change);
    }
  }

  private void awaitExpected() {
    await()
        .atMost(TIMEOUT)
        .failFast(example::checkAlive)
        .untilAsserted(() -> assertThat(seen).hasSizeGreaterThanOrEqualTo(expected.size()));
    assertThat(seen).isEqualTo(expected);
  }

  private void psql(String database, String... arguments) throws IOException {
    String address =
        "postgresql://%s:%s@127.0.0.1:%d/%s"
            .formatted(Postgres.USER, Postgres.PASSWORD, postgres.port(), database);
    var command = new ArrayList<>(List.of("psql", "--set=ON_ERROR_STOP=1", "--dbname=" + address));
    command.addAll(List.of(arguments));
    example.run(command.toArray(String[]::new));
  }

  private void onMessage(JsonNode message) {
    for (JsonNode record : message.path("records")) {
      JsonNode change = record.get("value");
      String id = RestClient.parse(record.get("key").asText()).get("id").asText();
      seen.add(id + " " + (change == null ? "gone" : describe(change)));
    }
  }

  private static String describe(JsonNode change) {
    return "%s %s > %s"
        .formatted(change.get("op").asText(), row(change.get("before")), row(change.get("after")));
  }

  private static String row(JsonNode row) {
    return row.isNull() ? "null" : row.get("quantity") + " " + row.get("item").asText();
  }
}
