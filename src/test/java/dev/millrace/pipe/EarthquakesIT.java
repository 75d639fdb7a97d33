package dev.millrace.pipe;

import static dev.millrace.testing.PipeApi.eventually;
import static dev.millrace.testing.PipeApi.parse;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.BrokerProcess;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.Endpoint;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.Postgres;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Earthquakes flow through every kind of pipe while the broker and then the database are killed.
 */
@Tag("heavy")
class EarthquakesIT {
  private static final String COLUMNS =
      "n bigint, id text, time timestamptz, mag numeric, place text, felt int, \"where\" jsonb";
  private static final String STRONG = "(SELECT * FROM quakes WHERE mag >= 2.5)";

  /** The target has no key, so a row that was written twice would show. */
  private static final String PIPES =
      """
      pipes:
        poll:
          from: { table: quakes, id: n, key: id, poll-ms: 10, LOGIN }
          to: { topic: quakes }
        strong: { from: { topic: quakes }, filter: value.mag >= 2.5, to: { topic: strong } }
        store: { from: { topic: strong }, to: { table: strong, batch: 7, LOGIN } }
        alert: { from: { topic: strong }, to: { url: '%s', batch: 5 } }
        archive: { from: { topic: strong }, to: { folder: '%s', gzip: true, roll-ms: 100 } }
      """;

  @Test
  void theTargetTableEndsExactlyRight(@TempDir Path folder) throws Exception {
    Path archive = folder.resolve("archive");
    var certificates = new Certificates(folder);
    try (var postgres = Postgres.start();
        var endpoint = Endpoint.showing(certificates);
        var broker =
            new BrokerProcess(
                folder.resolve("data"),
                "-Xmx256m",
                "-XX:TieredStopAtLevel=1",
                "-Djavax.net.ssl.trustStore=" + trustStoreOf(certificates))) {
      load(postgres);
      String login =
          "url: '%s', user: %s, password: '${DB_PASSWORD}'"
              .formatted(postgres.url(), Postgres.USER);
      Path config =
          Files.writeString(
              folder.resolve("millrace.yaml"),
              PIPES.formatted(endpoint.url(), archive).replace("LOGIN", login));
      broker
          .config(config)
          .through(List.of("env", "DB_PASSWORD=" + Postgres.PASSWORD))
          .set("topics.partitions", "3")
          .start();
      var api = new PipeApi(broker.httpPort());

      for (int rows : List.of(40, 100)) {
        feedUntilStored(postgres, rows);
        broker.kill();
        feed(postgres, 50);
        broker.start();
      }
      feedUntilStored(postgres, 180);
      feed(postgres, 200);
      postgres.kill();
      assertThat(api.awaitError("poll", "retrying")).isNotEmpty();
      postgres.startAgain();
      feed(postgres, 2000);

      List<Integer> expected =
          postgres.query("SELECT n FROM " + STRONG + " q ORDER BY n").stream()
              .map(row -> Integer.valueOf(row.get(0)))
              .toList();
      assertThat(expected).hasSizeGreaterThan(250);
      eventually(() -> assertThat(api.records("quakes")).hasSize(1707));
      List.of("strong", "store", "alert", "archive").forEach(api::awaitCaughtUp);
      assertThat(postgres.query("TABLE strong ORDER BY n"))
          .isEqualTo(postgres.query(STRONG + " ORDER BY n"));
      assertThat(api.numbers("strong")).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(new TreeSet<>(endpoint.numbers())).containsExactlyElementsOf(expected);
      assertInOrder(endpoint.accepted);
      eventually(
          () ->
              assertThat(FolderPipeTest.lines(archive))
                  .map(line -> parse(line).at("/value/n").asInt())
                  .containsExactlyInAnyOrderElementsOf(expected));
      assertThat(broker.output() + api.call("GET", "/v1/pipes", null).text())
          .doesNotContain(Postgres.PASSWORD);
    }
  }

  private static Path trustStoreOf(Certificates certificates) throws Exception {
    Path file = certificates.authority().resolveSibling("trusted.jks");
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    try (InputStream in = Files.newInputStream(certificates.authority());
        OutputStream out = Files.newOutputStream(file)) {
      store.setCertificateEntry(
          "test", CertificateFactory.getInstance("X.509").generateCertificate(in));
      store.store(out, new char[0]);
    }
    return file;
  }

  /** A record may come again, but never for the first time after a later one. */
  private static void assertInOrder(List<JsonNode> records) {
    Map<Integer, Set<Long>> firstSeen = new HashMap<>();
    records.forEach(
        record ->
            firstSeen
                .computeIfAbsent(record.get("partition").asInt(), unused -> new LinkedHashSet<>())
                .add(record.get("offset").asLong()));
    assertThat(firstSeen.values())
        .hasSize(3)
        .allSatisfy(offsets -> assertThat(List.copyOf(offsets)).isSorted());
  }

  private static void feedUntilStored(Postgres postgres, int rows) {
    eventually(
        () -> {
          if (count(postgres, STRONG + " q") < rows + 20) {
            feed(postgres, 10);
          }
          assertThat(count(postgres, "strong")).isGreaterThanOrEqualTo(rows);
        });
  }

  private static int count(Postgres postgres, String table) {
    return Integer.parseInt(postgres.query("SELECT count(*) FROM " + table).get(0).get(0));
  }

  private static void feed(Postgres postgres, int rows) {
    postgres.execute(
        "INSERT INTO quakes SELECT * FROM feed WHERE n > (SELECT coalesce(max(n), 0) FROM quakes) ORDER BY n LIMIT "
            + rows);
  }

  private static void load(Postgres postgres) throws IOException, SQLException {
    List.of("feed", "quakes", "strong")
        .forEach(table -> postgres.execute("CREATE TABLE " + table + " (" + COLUMNS + ")"));
    try (InputStream file = EarthquakesIT.class.getResourceAsStream("/demo/earthquakes.jsonl");
        Connection connection = postgres.connect();
        PreparedStatement insert =
            connection.prepareStatement(
                """
                INSERT INTO feed
                SELECT n, q->>'id', to_timestamp((q->>'time')::bigint / 1000.0), (q->>'mag')::numeric,
                       q->>'place', (q->>'felt')::int, q->'where'
                FROM jsonb_array_elements(?::jsonb) WITH ORDINALITY AS lines (q, n)""")) {
      insert.setString(
          1,
          new String(file.readAllBytes(), UTF_8)
              .lines()
              .collect(Collectors.joining(",", "[", "]")));
      assertThat(insert.executeUpdate()).isEqualTo(1707);
    }
  }
}
