package dev.millrace.pipe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.PipeApi;
import dev.millrace.testing.TestBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** H2 stands for the databases whose drivers come from a folder. */
@Tag("heavy")
class OtherDatabaseTest {
  private static final String COLUMNS =
      " (id BIGINT PRIMARY KEY, price DECIMAL(30, 4), seen TIMESTAMP(6) WITH TIME ZONE, plain TIMESTAMP, ok BOOLEAN, raw VARBINARY(9), note VARCHAR(9))";

  @Test
  void rowsGoFromOneTableThroughATopicIntoAnother(@TempDir Path folder) throws Exception {
    Path drivers = Files.createDirectory(folder.resolve("drivers"));
    Files.copy(
        Path.of(org.h2.Driver.class.getProtectionDomain().getCodeSource().getLocation().toURI()),
        drivers.resolve("h2.jar"));
    String url = "jdbc:h2:" + folder.resolve("db");
    try (Connection setUp = DriverManager.getConnection(url);
        Statement sql = setUp.createStatement()) {
      sql.execute("CREATE TABLE here" + COLUMNS + "; CREATE TABLE there" + COLUMNS);
      sql.execute(
          "INSERT INTO here VALUES (1, 12345678901234567890.1234, '2020-01-01 02:00:00.000001+02', '2020-01-01 00:00:00', TRUE, X'ff00', 'a''b');"
              + "INSERT INTO here (id) VALUES (2); INSERT INTO there (id, note) VALUES (1, 'old'), (3, 'doomed')");
    }
    var broker = new TestBroker(folder.resolve("data")).with("jdbc.drivers-dir", drivers);
    List.of(
            "out.from.table=here",
            "out.from.id=id",
            "out.from.url=" + url,
            "out.to.topic=rows",
            "in.from.topic=rows",
            "in.to.table=there",
            "in.to.mode=upsert",
            "in.to.url=" + url,
            "in.dead-letters=dead")
        .forEach(
            setting -> broker.with("pipes." + setting.split("=", 2)[0], setting.split("=", 2)[1]));
    try (var running = broker.start()) {
      var api = new PipeApi(running.httpPort());
      api.awaitField("in", "delivered", 2);
      api.produce(
          "rows",
          "{'value':{'id':4,'price':'x'}}",
          "{'value':{'id':5,'note':'far too long'}}",
          "{'key':'3'}");
      api.awaitField("in", "deadLetters", 2);
      assertThat(api.awaitField("in", "delivered", 3).get("deadLetters").asInt()).isEqualTo(2);
    }

    try (Connection check = DriverManager.getConnection(url);
        Statement sql = check.createStatement();
        ResultSet counts =
            sql.executeQuery(
                "SELECT (SELECT count(*) FROM there), count(*) FROM (TABLE here INTERSECT TABLE there)")) {
      assertThat(counts.next()).isTrue();
      assertThat(List.of(counts.getInt(1), counts.getInt(2))).containsExactly(2, 2);
    }
  }
}
