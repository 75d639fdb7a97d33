package dev.millrace.pipe;

import static dev.millrace.testing.PipeApi.newName;
import static dev.millrace.testing.PipeApi.quoted;
import static dev.millrace.testing.PipeApi.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.Postgres;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
class TablePipeTest extends TableTestBase {
  @Test
  void valuesKeepTheirDigitsAndInstantsAndAreNeverRunAsSql() {
    create(
        "id int, \"order\" numeric, at timestamptz, plain timestamp, day date, doc jsonb, tags text[], grid int[],"
            + " raw bytea, \"Text\" text, magtype text, usual text DEFAULT 'd', twice int GENERATED ALWAYS AS (id * 2) STORED");
    api.produce(
        source,
        "{'value':{'id':1.0,'order':12345678901234567890.123456789,'at':'2020-01-01T02:00:00.000001+02:00',"
            + "'plain':'2020-01-01T02:00:00+02:00','day':1577836800000,'doc':{'a':[1.10,null]},'tags':['a,\\'}\\\\',null,'NULL'],"
            + "'grid':[[1,2],[3,4]],'raw':'/wA=','Text':'`); DROP TABLE x; --','magType':'ml','twice':5,'id\\') --':0}}",
        "{'value':{'id':2,'at':1577836801500,'doc':'text','tags':[],'Text':{'a':1},'usual':null,'order':null}}");
    api.awaitCaughtUp(into(",'unknown-fields':'ignore'", ""));

    assertThat(
            rows(
                "id, \"order\", extract(epoch FROM at), plain, day, doc, tags[1], tags[2], tags[3], grid, raw, \"Text\", magtype, usual, twice"))
        .containsExactly(
            "1|12345678901234567890.123456789|1577836800.000001|2020-01-01 00:00:00|2020-01-01|{\"a\": [1.10, null]}"
                + "|a,\"}\\|null|NULL|{{1,2},{3,4}}|\\xff00|'); DROP TABLE x; --|ml|d|2",
            "2|null|1577836801.500000|null|null|\"text\"|null|null|null|null|null|{\"a\":1}|null|null|4");
  }

  @Test
  void upsertsInOrderAndTombstonesDelete() {
    create("id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, a text, b text");
    api.produce(
        source,
        "{'key':'1','value':{'a':'old','b':'kept'}}",
        "{'key':'01','value':{'a':'newer','b':'kept'}}",
        "{'key':'2','value':{'a':'doomed'}}",
        "{'value':{'id':1,'a':'newest'}}",
        "{'key':'2'}",
        "{'key':'{\\'id\\':3}'}",
        "{'key':'3','value':{'a':null}}");
    api.awaitCaughtUp(into(",'mode':'upsert'", ""));

    assertThat(rows("*")).containsExactly("1|newest|kept", "3|null|null");
  }

  @Test
  void aKeyOfTwoColumnsComesFromTheValueOrAJsonKey() {
    create("x int, y text, n int, UNIQUE (x, y)");
    api.produce(
        source,
        "{'value':{'x':1,'y':'a','n':1}}",
        "{'key':'{\\'x\\':1,\\'y\\':\\'b\\'}','value':{'n':2}}",
        "{'key':'{\\'y\\':\\'a\\',\\'x\\':1}'}");
    api.awaitCaughtUp(into(",'key':['x','y']", ""));

    assertThat(rows("*")).containsExactly("1|b|2");
  }

  @Test
  void onlyTheBadRecordsOfABatchAreDeadLettersAndGoInOnceTheyCan() {
    create("n int CONSTRAINT lucky CHECK (n <> 13), note text");
    api.produceNumbers(source, 0, 100);
    api.produce(
        source,
        "{'text':'no JSON'}",
        "{'value':{'n':'x'}}",
        "{'value':{'note':'\\u0000'}}",
        "{'value':{'n':1.5}}",
        "{'key':'1'}",
        "{'value':{}}");
    String pipe = into("", ",'dead-letters':'" + dead + "'");
    api.awaitCaughtUp(pipe);

    assertThat(rows("count(*), count(DISTINCT n)")).containsExactly("99|99");
    assertThat(api.records(dead))
        .extracting(letter -> header(letter, "millrace.offset"))
        .containsExactly("13", "100", "101", "102", "103", "104", "105");
    assertThat(header(api.records(dead).get(0), "millrace.error"))
        .contains("lucky")
        .doesNotContain("INSERT");
    postgres.execute("ALTER TABLE " + table + " DROP CONSTRAINT lucky");
    api.steer(pipe, "resend");
    api.awaitField(pipe, "deadLetters", 13);
    assertThat(rows("count(*), count(DISTINCT n)")).containsExactly("100|100");
  }

  @Test
  void aSyntaxErrorIsTheRecordsFaultOnlyIfItLiesInAValue() {
    create("n int, query tsquery");
    api.produce(source, "{'value':{'n':0,'query':'a & & b'}}", "{'value':{'n':1,'query':'a & b'}}");
    String pipe = into("", ",'dead-letters':'" + dead + "'");
    api.awaitCaughtUp(pipe);
    assertThat(rows("n")).containsExactly("1");

    postgres.execute(
        ("CREATE FUNCTION %1$s() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN EXECUTE ''SELEC''; END';"
                + " CREATE TRIGGER broken BEFORE INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s()")
            .formatted(table));
    api.produceNumbers(source, 2, 3);

    assertThat(api.awaitError(pipe, "retrying")).contains("syntax error", "SELEC");
    assertThat(api.records(dead))
        .extracting(letter -> header(letter, "millrace.offset"))
        .containsExactly("0");
  }

  @Test
  void aMissingTableIsWaitedForAndABadRecordStopsThePipe() {
    api.produceNumbers(source, 0, 5);
    String pipe = into("", "");
    assertThat(api.awaitError(pipe, "retrying")).contains(table, "does not exist");
    create("n int CONSTRAINT small CHECK (n <> 3)");

    assertThat(api.awaitError(pipe, "failed")).contains("offset 3", "small");
    assertThat(rows("n")).containsExactly("0", "1", "2");
    postgres.execute("ALTER TABLE " + table + " DROP CONSTRAINT small");
    api.steer(pipe, "resume");
    api.awaitCaughtUp(pipe);
    assertThat(rows("n")).containsExactly("0", "1", "2", "3", "4");
  }

  @Test
  void theDatabasesOffsetFencesAWriterThatIsBehind() {
    create("n int");
    api.produceNumbers(source, 0, 2);
    String pipe = into("", "");
    String group = api.awaitField(pipe, "lag", 0).get("group").asText();
    postgres.execute(
        "INSERT INTO "
            + table
            + " VALUES (2), (3); UPDATE millrace_offsets SET next_offset = 4 WHERE pipe = '"
            + group
            + "'");
    api.produceNumbers(source, 2, 5);

    api.awaitCaughtUp(pipe);
    assertThat(rows("n")).containsExactly("0", "1", "2", "3", "4");
  }

  @Test
  void aMoveOfTheGroupIsRefusedSinceTheDatabaseHasThePosition() {
    create("n int");
    api.produceNumbers(source, 0, 2);
    String group = api.steer(into("", ""), "pause").get("group").asText();
    String move = "{'topic':'%s','to':'earliest'}".formatted(source);

    assertThat(api.call("POST", "/v1/groups/" + group + "/offsets", move).refusal(400))
        .contains("millrace_offsets");
  }

  @Test
  void aFrozenOwnersTransactionIsEndedRatherThanWaitedFor() throws SQLException {
    create("n int");
    api.produceNumbers(source, 0, 2);
    String pipe = into(",'timeout-ms':3600000", "");
    String group = api.awaitField(pipe, "lag", 0).get("group").asText();
    api.steer(pipe, "pause");
    String ofPipe = " WHERE pipe = '" + group + "'";
    String topicId = postgres.query("SELECT topic_id FROM millrace_offsets" + ofPipe).get(0).get(0);
    try (Connection frozen = postgres.connect();
        Statement statement = frozen.createStatement()) {
      frozen.setAutoCommit(false);
      statement.execute(
          "SET LOCAL application_name = 'millrace "
              + PipeDefinition.digest(group + " " + topicId, 6)
              + "-0'");
      statement.execute(
          "UPDATE millrace_offsets SET next_offset = 3"
              + ofPipe
              + "; INSERT INTO "
              + table
              + " VALUES (2)");
      api.produceNumbers(source, 2, 4);
      api.steer(pipe, "resume");

      api.awaitCaughtUp(pipe);
      assertThatThrownBy(frozen::commit).isInstanceOf(SQLException.class);
    }
    assertThat(rows("n")).containsExactly("0", "1", "2", "3");
  }

  @Test
  void aTableIsPolledByTimeAndIdAcrossTiesAndRestarts() {
    create("id int PRIMARY KEY, t timestamptz, price numeric, doc json, tags text[]");
    postgres.execute(
        "INSERT INTO "
            + table
            + " SELECT n, '2020-01-01 02:00:00.000001+02', 1.10, '{\"a\":1}', '{x,NULL}' FROM generate_series(1, 5100) n");
    postgres.execute("INSERT INTO " + table + " VALUES (0, NULL), (-1, now() + interval '1 day')");
    String pipe =
        api.create(
            "'from':{'table':'public.%s',%s,'id':'id','timestamp':'t','poll-ms':20},'to':{'topic':'%s'}",
            table, login, source);
    api.awaitField(pipe, "delivered", 5100);
    api.steer(pipe, "resume");
    postgres.execute("UPDATE " + table + " SET t = '2021-01-01' WHERE id = 7");

    api.awaitField(pipe, "delivered", 5101);
    List<JsonNode> records = api.records(source);
    assertThat(records)
        .extracting(record -> record.get("key").asInt())
        .isEqualTo(Stream.concat(range(1, 5101).stream(), Stream.of(7)).toList());
    assertThat(records.get(0).get("text").asText())
        .isEqualTo(
            quoted(
                "{'id':1,'t':'2020-01-01T00:00:00.000001+00:00','price':1.10,'doc':{'a':1},'tags':['x',null]}"));
    assertThat(
            api.declare(
                    "back",
                    "'from':{'topic':'%s'},'to':{'table':'public.%s',%s}",
                    source,
                    table,
                    login)
                .refusal(400))
        .contains("loop");
  }

  @Test
  void aWrongPasswordIsWaitedOutAndNotShown() throws IOException {
    create("n int");
    api.produceNumbers(source, 0, 1);
    Path password = secret("hunter2");
    String pipe =
        api.create(
            "'from':{'topic':'%s'},'to':{'table':'%s',%s}",
            source, table, login.replaceFirst("'[^']*'$", "'" + password + "'"));

    assertThat(api.awaitError(pipe, "retrying"))
        .contains("password authentication failed")
        .doesNotContain("hunter2");
    Files.writeString(password, Postgres.PASSWORD);
    api.awaitCaughtUp(pipe);
    assertThat(rows("n")).containsExactly("0");
  }

  @Test
  void anUpdateNeedsNoFieldForAColumnThatTheRowHasAlready() {
    create("id int PRIMARY KEY, name text NOT NULL, n int, CHECK (n IS NULL OR name <> '')");
    api.produce(
        source,
        "{'value':{'id':1,'name':'a','n':1}}",
        "{'value':{'id':1,'n':2}}",
        "{'value':{'id':1}}",
        "{'value':{'id':2,'n':3}}");
    api.awaitCaughtUp(into(",'mode':'upsert'", ",'dead-letters':'" + dead + "'"));

    assertThat(rows("*")).containsExactly("1|a|2");
    assertThat(api.numbers(dead)).containsExactly(3);
  }

  @Test
  void anUpsertByAnotherKeyLeavesARowsOwnIdentity() {
    create("id int GENERATED ALWAYS AS IDENTITY, code text UNIQUE, n int, m text NOT NULL");
    api.produce(
        source,
        "{'value':{'id':7,'code':'a','n':1,'m':'x'}}",
        "{'value':{'id':7,'code':'a','n':2,'m':'y'}}",
        "{'value':{'id':7,'code':'a','n':3}}",
        "{'value':{'id':7,'code':'a'}}");
    awaitCaughtUpWithoutError(into(",'key':'code'", ""));

    assertThat(rows("*")).containsExactly("7|a|3|y");
  }

  @Test
  void anInstantIsTheSameInAKeyAndInEveryNotation() {
    create("at timestamp PRIMARY KEY, day date");
    api.produce(
        source,
        "{'value':{'at':'2020-01-01T02:00:00+02:00'}}",
        "{'value':{'at':'2020-01-01T02:00:00Z','day':'2020-01-02T00:00:00+05:00'}}",
        "{'key':'2020-01-01T02:00:00+02:00'}",
        "{'value':{'at':'20210101T0200+0200','day':'2021-01-01'}}",
        "{'key':'15000000500','value':{'day':null}}");
    api.awaitCaughtUp(into(",'mode':'upsert'", ",'dead-letters':'" + dead + "'"));

    assertThat(rows("*"))
        .containsExactly(
            "1970-06-23 14:40:00.5|null",
            "2020-01-01 02:00:00|2020-01-02",
            "2021-01-01 00:00:00|2021-01-01");
  }

  @Test
  void oddColumnNamesAndNestedDomainsTakeTheirFields() {
    postgres.execute(
        "CREATE DOMAIN moment AS timestamp; CREATE DOMAIN due AS moment; CREATE DOMAIN doc AS jsonb");
    create(
        "\"i?d\" int PRIMARY KEY, \"a\"\"b\" text, \"%s) VALUES (\" text, \"é\" text, d due, ds doc[]");
    api.produce(
        source,
        "{'value':{'i?d':1,'a\\'b':'x','%s) VALUES (':'y','É':'😀','d':'2020-01-01T02:00+02','ds':['s']}}",
        "{'value':{'i?d':2,'a\\'b':'','%s) VALUES (':'','É':'','d':0,'ds':[]}}");
    api.awaitCaughtUp(into(",'mode':'upsert'", ",'dead-letters':'" + dead + "'"));

    assertThat(rows("\"i?d\", \"a\"\"b\", \"%s) VALUES (\", \"é\", d, ds[1]"))
        .containsExactly("1|x|y|😀|2020-01-01 00:00:00|\"s\"", "2||||1970-01-01 00:00:00|null");
  }

  @Test
  void aDeadLetterIsNotAlsoDeliveredWhenTheOffsetFailedToMove() {
    String schema = newName();
    postgres.execute(
        """
        CREATE SCHEMA %1$s; CREATE TABLE %1$s.t (n int);
        CREATE TABLE %1$s.millrace_offsets (pipe text, topic_id text, partition_index int,
          next_offset numeric CONSTRAINT outage CHECK (next_offset < 1))"""
            .formatted(schema));
    api.produceNumbers(source, 0, 1);
    String fields =
        "'from':{'topic':'%s'},'to':{'table':'%s.t',%s},'dead-letters':'%s'"
            .formatted(source, schema, login, dead);
    String pipe = api.create("%s,'map':'value.none'", fields);
    assertThat(api.awaitError(pipe, "retrying")).contains("outage");

    api.call("PUT", "/v1/pipes/" + pipe, "{" + fields + "}").json(200);
    postgres.execute("ALTER TABLE " + schema + ".millrace_offsets DROP CONSTRAINT outage");
    api.awaitCaughtUp(pipe);

    assertThat(api.numbers(dead)).containsExactly(0);
    assertThat(postgres.query("TABLE " + schema + ".t")).isEmpty();
    api.steer(pipe, "resend");
    api.awaitField(pipe, "delivered", 1);
    assertThat(postgres.query("TABLE " + schema + ".t")).hasSize(1);
  }

  @Test
  void aPollThatWorksAgainShowsAsRunningBeforeTheNextIsDue() {
    String pipe =
        api.create(
            "'from':{'table':'%s',%s,'id':'n','poll-ms':3600000},'to':{'topic':'%s'}",
            table, login, source);
    api.awaitError(pipe, "retrying");
    create("n int");
    api.awaitField(pipe, "state", "running");
  }

  @Test
  void aTaskThatHangsInConnectingDoesNotKeepItsPartitions() throws IOException {
    create("n int");
    api.produceNumbers(source, 0, 1);
    String fields = "'from':{'topic':'%s'},'to':{'table':'%s','timeout-ms':3600000,%s}";
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String url = "jdbc:postgresql://127.0.0.1:" + silent.getLocalPort() + "/d?sslmode=disable";
      String pipe = api.create(fields, source, table, "'user':'u','url':'" + url + "'");
      silent.setSoTimeout(60_000);
      try (var unused = silent.accept()) {
        api.call("PUT", "/v1/pipes/" + pipe, "{" + fields.formatted(source, table, login) + "}")
            .json(200);
        api.awaitCaughtUp(pipe);
      }
    }
    assertThat(rows("n")).containsExactly("0");
  }

  @Test
  void largeRowsAreFetchedAFewAtATime(@TempDir Path folder) throws IOException {
    create("n int, body text");
    postgres.execute(
        "INSERT INTO " + table + " SELECT n, repeat('x', 500000) FROM generate_series(1, 30) n");
    try (var other =
        new TestBroker(folder)
            .with("pipes.p.from.table", table)
            .with("pipes.p.from.id", "n")
            .with("pipes.p.from.url", postgres.url() + "?maxResultBuffer=10M")
            .with("pipes.p.from.user", Postgres.USER)
            .with("pipes.p.from.password-file", secret(Postgres.PASSWORD))
            .with("pipes.p.to.topic", source)
            .start()) {
      new PipeApi(other.httpPort()).awaitField("p", "delivered", 30);
    }
  }

  private static void awaitCaughtUpWithoutError(String pipe) {
    api.awaitCaughtUp(pipe);
    assertThat(api.describe(pipe).get("lastError").isNull()).isTrue();
  }
}
