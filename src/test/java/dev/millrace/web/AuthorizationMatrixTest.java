package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.record.SchemaFraming;
import dev.millrace.testing.AnyRequest;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs every Kafka call, WebSocket op and HTTP route anonymously, as a user who is denied just one
 * of the rights that it needs, and as a user who has only those rights. Subclasses run it for other
 * logins. {@link MatrixAudit} then checks each row's entries in the audit trail, and has the table
 * of those.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AuthorizationMatrixTest {
  /**
   * Call, rights, and fields. Rights are on this row's topic (T), a second topic (O), group (G) or
   * transactional id (X), or on the cluster (C). "lists" means that no error is given: names are
   * left out.
   */
  private static final String KAFKA =
      """
      API_VERSIONS                    | open                     |
      SASL_HANDSHAKE                  | open                     |
      SASL_AUTHENTICATE               | open                     |
      DESCRIBE_CLUSTER                | known                    | endpoint_type=1
      PRODUCE                         | WRITE T                  | acks=1 transactional_id=null timeout_ms=9000
      FETCH                           | READ T                   | replica_id=-1 session_epoch=-1 forgotten_topics_data=[]
      LIST_OFFSETS                    | DESCRIBE T               | timestamp=-1
      OFFSET_FOR_LEADER_EPOCH         | DESCRIBE T               |
      DELETE_RECORDS                  | DELETE T                 |
      DESCRIBE_PRODUCERS              | READ T                   |
      METADATA                        | DESCRIBE T               | topic_id=none
      METADATA                        | DESCRIBE T               | lists topics=null since=1
      DESCRIBE_TOPIC_PARTITIONS       | DESCRIBE T               | cursor=null
      DESCRIBE_TOPIC_PARTITIONS       | DESCRIBE T               | lists cursor=null topics=[] response_partition_limit=999
      CREATE_TOPICS                   | CREATE T                 |
      CREATE_PARTITIONS               | ALTER T                  | count=2 assignments=null
      DELETE_TOPICS                   | DELETE T                 | topic_id=none
      DESCRIBE_CONFIGS                | DESCRIBE_CONFIGS T       | resource_type=2
      DESCRIBE_CONFIGS                | DESCRIBE_CONFIGS C       | resource_type=4 resource_name=1
      DESCRIBE_CONFIGS                | DESCRIBE C               | resource_type=32 resource_name=__millrace_pipes.
      INCREMENTAL_ALTER_CONFIGS       | ALTER C                  | resource_type=32 resource_name=__millrace_pipes.none name=pause
      ALTER_CONFIGS                   | ALTER_CONFIGS T          | resource_type=2 configs=[]
      INCREMENTAL_ALTER_CONFIGS       | ALTER_CONFIGS T          | resource_type=2 configs=[]
      LIST_CONFIG_RESOURCES           | DESCRIBE_CONFIGS C       | resource_types=2
      DESCRIBE_LOG_DIRS               | DESCRIBE C               | since=3
      DESCRIBE_QUORUM                 | DESCRIBE C               | topic_name=__cluster_metadata
      ELECT_LEADERS                   | ALTER C                  |
      ALTER_PARTITION_REASSIGNMENTS   | ALTER C                  |
      LIST_PARTITION_REASSIGNMENTS    | DESCRIBE C               |
      UNREGISTER_BROKER               | ALTER C                  | broker_id=77
      FIND_COORDINATOR                | DESCRIBE G               | key=G coordinator_keys=G
      FIND_COORDINATOR                | DESCRIBE X               | key=X coordinator_keys=X key_type=1 since=1
      JOIN_GROUP                      | READ G                   |
      SYNC_GROUP                      | READ G                   |
      HEARTBEAT                       | READ G                   |
      LEAVE_GROUP                     | READ G                   |
      CONSUMER_GROUP_HEARTBEAT        | READ G, DESCRIBE T       |
      CONSUMER_GROUP_DESCRIBE         | DESCRIBE G               |
      DESCRIBE_GROUPS                 | DESCRIBE G               |
      LIST_GROUPS                     | DESCRIBE G               | lists states_filter=[] types_filter=[]
      DELETE_GROUPS                   | DELETE G                 |
      OFFSET_COMMIT                   | READ G, READ T           |
      OFFSET_FETCH                    | DESCRIBE G, DESCRIBE T   | member_epoch=-1
      OFFSET_DELETE                   | DELETE G, READ T         |
      INIT_PRODUCER_ID                | IDEMPOTENT_WRITE C       | transactional_id=null
      INIT_PRODUCER_ID                | WRITE X                  |
      ADD_PARTITIONS_TO_TXN           | WRITE X, WRITE T         |
      ADD_OFFSETS_TO_TXN              | WRITE X, READ G          |
      TXN_OFFSET_COMMIT               | WRITE X, READ G, READ T  |
      END_TXN                         | WRITE X                  |
      WRITE_TXN_MARKERS               | ALTER C                  |
      DESCRIBE_TRANSACTIONS           | DESCRIBE X               |
      LIST_TRANSACTIONS               | DESCRIBE X               | lists state_filters=[] producer_id_filters=[] duration_filter=-1
      DESCRIBE_USER_SCRAM_CREDENTIALS | DESCRIBE C               |
      ALTER_USER_SCRAM_CREDENTIALS    | ALTER C                  |
      DESCRIBE_CLIENT_QUOTAS          | DESCRIBE_CONFIGS C       |
      ALTER_CLIENT_QUOTAS             | ALTER_CONFIGS C          | entity_type=user entity_name=idle key=producer_byte_rate value=5
      CREATE_ACLS                     | ALTER C                  | resource_type=2 resource_pattern_type=3 operation=3 permission_type=3
      DESCRIBE_ACLS                   | DESCRIBE C               | resource_type_filter=1 pattern_type_filter=1 operation=1 permission_type=1
      DELETE_ACLS                     | ALTER C                  | resource_type_filter=1 pattern_type_filter=1 operation=1 permission_type=1 principal_filter=User:gone
      """;

  /** Route, rights, the status with those rights, and the body. */
  private static final String HTTP =
      """
      GET /health/live                | open                       | 200 |
      GET /health/ready               | open                       | 200 |
      GET /health/intact              | open                       | 200 |
      GET /health/restartable         | open                       | 503 |
      GET /                           | open                       | 200 |
      GET /quakes.html                | open                       | 200 |
      GET /networks.html              | open                       | 200 |
      GET /console/:folder/:file      | open                       | 200 |
      GET /millrace.js                | open                       | 200 |
      GET /millrace.d.ts              | open                       | 200 |
      GET /openapi.json               | open                       | 200 |
      GET /v1/ws                      | open                       | 400 |
      GET /v1/session                 | open                       | 200 |
      POST /v1/session                | open                       | 400 | {}
      DELETE /v1/session              | open                       | 204 |
      POST /v1/session/authorization  | open                       | 400 | {}
      POST /v1/session/callback       | open                       | 400 | {}
      GET /v1/sessions                | DESCRIBE C                 | 200 |
      DELETE /v1/sessions/:user       | ALTER C                    | 204 |
      GET /v1/users                   | DESCRIBE C                 | 200 |
      POST /v1/users                  | ALTER C                    | 409 | {'name':'taken','password':'12345678'}
      PATCH /v1/users/:user           | ALTER C                    | 404 | {'password':'12345678'}
      DELETE /v1/users/:user          | ALTER C                    | 404 |
      GET /v1/acls                    | DESCRIBE C                 | 200 |
      POST /v1/acls                   | ALTER C                    | 201 | {'user':'none','permission':'deny','operation':'all','resource':'cluster'}
      DELETE /v1/acls                 | ALTER C                    | 404 |
      GET /v1/rights                  | known                      | 200 |
      POST /v1/revocations            | ALTER C                    | 200 | {'jti':'gone','expires':9000000000000}
      GET /metrics                    | DESCRIBE C                 | 200 |
      GET /v1/cluster                 | DESCRIBE C                 | 200 |
      GET /v1/topics                  | DESCRIBE T                 | 200 | lists
      POST /v1/topics                 | CREATE T                   | 409 | {'name':':topic'}
      GET /v1/topics/:topic           | DESCRIBE T                 | 200 |
      PATCH /v1/topics/:topic         | ALTER T                    | 200 | {'partitions':2}
      PATCH /v1/topics/:topic         | ALTER_CONFIGS T, DESCRIBE T | 200 | {'settings':{'flush.ms':5}}
      DELETE /v1/topics/:topic        | DELETE T                   | 204 |
      GET /v1/topics/:topic/records   | READ T                     | 200 |
      POST /v1/topics/:topic/records  | WRITE T                    | 200 | {'records':[{'value':1}]}
      GET /v1/topics/:topic/events    | READ T                     | 200 |
      GET /v1/topics/:topic/keys      | READ T                     | 404 |
      GET /v1/topics/:topic/keys/:key | READ T                     | 404 |
      GET /v1/groups                  | DESCRIBE G                 | 200 | lists
      GET /v1/groups/:group           | DESCRIBE G                 | 200 |
      DELETE /v1/groups/:group        | DELETE G                   | 204 |
      POST /v1/groups/:group/offsets  | READ G, READ T             | 200 | {'topic':':topic','to':'latest'}
      GET /v1/quotas                  | DESCRIBE_CONFIGS C         | 200 |
      PATCH /v1/quotas                | ALTER_CONFIGS C            | 200 | {'user':'idle','readBytesPerSecond':5}
      GET /v1/pipes                   | DESCRIBE C                 | 200 |
      POST /v1/pipes                  | ALTER C, READ T, WRITE O   | 201 | {'name':'p','from':{'topic':':topic'},'to':{'topic':':topic-copy'}}
      GET /v1/pipes/:pipe             | DESCRIBE C                 | 404 |
      PUT /v1/pipes/:pipe             | ALTER C                    | 404 | {}
      DELETE /v1/pipes/:pipe          | ALTER C                    | 404 |
      POST /v1/pipes/:pipe/pause      | ALTER C                    | 404 | {}
      POST /v1/pipes/:pipe/resume     | ALTER C                    | 404 | {}
      POST /v1/pipes/:pipe/resend     | ALTER C                    | 404 | {}
      POST /v1/pipes/:pipe/adopt      | ALTER C                    | 404 | {}
      POST /v1/pipe-preview           | READ T                     | 200 | {'from':{'topic':':topic'},'filter':'true'}
      """;

  /** Op, rights, the response with those rights, and fields. "member" first joins the group. */
  private static final String SOCKET =
      """
      hello       | open           | hello         |
      ping        | open           | pong          |
      auth        | open           | error         | 'token':'wrong'
      subscribe   | READ T         | subscribed    | 'topic':':topic'
      subscribe   | READ T, READ G | subscribed    | 'topic':':topic','group':':group'
      get         | READ T         | got           | 'topic':':topic','key':'none'
      produce     | WRITE T        | produced      | 'topic':':topic','records':[{'value':1}]
      credit      | READ T, READ G | pong          | member 'records':1
      commit      | READ T, READ G | committed     | member 'offsets':{'0':0}
      release     | READ T, READ G | assigned      | member 'offsets':{}
      unsubscribe | READ T, READ G | unsubscribed  | member
      """;

  private static final Map<String, Errors> ERRORS =
      Map.of(
          "TOPIC",
          Errors.TOPIC_AUTHORIZATION_FAILED,
          "GROUP",
          Errors.GROUP_AUTHORIZATION_FAILED,
          "CLUSTER",
          Errors.CLUSTER_AUTHORIZATION_FAILED,
          "TRANSACTIONAL_ID",
          Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);

  @AutoClose static Secured secured;
  private static MatrixLogin login;
  private static TestHttpClient http;
  private static RawClient admin;
  private static Wire wrong;
  private static Wire right;
  private static MatrixAudit audit;

  @BeforeAll
  void start(@TempDir Path folder) {
    start(folder, login());
  }

  MatrixLogin login() {
    return new MatrixLogin();
  }

  private static void start(Path folder, MatrixLogin way) {
    login = way;
    secured =
        new Secured(login.broker(folder).withEncodedBus().with("audit.summary-ms", 0)).start();
    http = login.http(secured.broker().httpPort());
    admin = secured.raw("admin");
    secured.user("taken");
    wrong = login.kafka(secured, "wrong");
    right = login.kafka(secured, "right");
    audit = new MatrixAudit(secured);
  }

  @Test
  void everythingThatIsServedHasARow() throws ClassNotFoundException {
    var calls =
        admin.wire().call(ApiVersionsResponseData.class, new ApiVersionsRequestData(), 0).apiKeys();
    assertThat(names(KAFKA))
        .hasSameElementsAs(calls.stream().map(api -> ApiKeys.forId(api.apiKey()).name()).toList());
    assertThat(names(HTTP))
        .hasSameElementsAs(
            RouteTable.ALL.stream().map(route -> route.method() + " " + route.path()).toList());
    assertThat(names(SOCKET))
        .hasSameElementsAs(
            Stream.of(
                    Class.forName("dev.millrace.web.socket.SocketCommand").getPermittedSubclasses())
                .map(type -> type.getSimpleName().toLowerCase(Locale.ROOT))
                .filter(op -> !op.equals("invalid"))
                .toList());
  }

  @Test
  void describingHealthNeedsDescribeOnTheCluster() {
    Wire stranger = secured.raw(secured.user("passer-by")).wire();
    assertThat(stranger.call(ApiType.DESCRIBE_HEALTH, "{}").getInteger("error"))
        .isEqualTo(Errors.CLUSTER_AUTHORIZATION_FAILED.code());
    assertThat(admin.wire().call(ApiType.DESCRIBE_HEALTH, "{}").getJsonArray("damaged")).isEmpty();
    assertThat(audit.entriesOf("passer-by")).containsExactly("cluster.describe cluster refused");
  }

  @Test
  void reportsMovesAndPreviewsNeedWhatTheirRoutesNeed() {
    String topic = secured.topic();
    String user = secured.user();
    secured.allow(user, "DESCRIBE TOPIC " + topic);
    Wire viewer = secured.raw(user).wire();
    String move =
        "{'group':'moved','topic':'%s','offsets':[{'partition':0,'offset':0}]}".formatted(topic);
    String preview = "{'topic':'%s','settings':{'retention.ms':'1 h'}}".formatted(topic);

    assertThat(viewer.call(ApiType.MOVE_GROUP, move).getInteger("error"))
        .isEqualTo(Errors.GROUP_AUTHORIZATION_FAILED.code());
    assertThat(admin.wire().call(ApiType.MOVE_GROUP, move)).isEmpty();
    assertThat(viewer.call(ApiType.REPORT_GROUPS, "{'group':'moved'}").getInteger("error"))
        .isEqualTo(Errors.GROUP_AUTHORIZATION_FAILED.code());
    assertThat(viewer.call(ApiType.REPORT_GROUPS, "{}").getJsonArray("groups")).isEmpty();
    assertThat(admin.wire().call(ApiType.REPORT_GROUPS, "{}").getJsonArray("groups")).isNotEmpty();
    assertThat(viewer.call(ApiType.PREVIEW_SETTINGS, preview).getInteger("error"))
        .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED.code());
    assertThat(admin.wire().call(ApiType.PREVIEW_SETTINGS, preview).containsKey("deletes"))
        .isTrue();
  }

  /** A subject has its topic's ACLs. */
  @Test
  void eachSchemaCallNeedsItsRightOnTheTopic() {
    String topic = secured.topic();
    String schema = "'subject':':topic-value','schema':'{\\'type\\':\\'string\\'}'";
    String rows =
        """
        REGISTER_SCHEMA   | WRITE         | :schema
        LIST_SUBJECTS     | DESCRIBE      | 'subject':':topic-value'
        GET_SCHEMA        | DESCRIBE      | 'subject':':topic-value'
        CHECK_SCHEMA      | DESCRIBE      | :schema
        ENCODE_RECORDS    | WRITE         | 'topic':':topic','records':[]
        DECODE_PAYLOADS   | READ          | 'topic':':topic','payloads':[]
        CONFIGURE_SUBJECT | ALTER_CONFIGS | 'subject':':topic-value','settings':{'compatibility':'FULL'}
        DELETE_SCHEMA     | DELETE        | 'subject':':topic-value'
        """;
    for (String row : rows.lines().toList()) {
      String[] cells = row.split(" *\\| *", -1);
      ApiType api = ApiType.valueOf(cells[0]);
      String request = "{" + cells[2].replace(":schema", schema).replace(":topic", topic) + "}";
      String user = secured.user();
      if (!cells[1].equals("DESCRIBE")) {
        secured.allow(user, "DESCRIBE TOPIC " + topic);
      }
      Wire wire = secured.raw(user).wire();

      assertThat(wire.call(api, request).getInteger("error"))
          .as(row)
          .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED.code());
      secured.allow(user, cells[1] + " TOPIC " + topic);
      assertThat(wire.call(api, request).getString("message")).as(row).isNull();
    }
  }

  @Test
  void aReaderHasItsRecordsDecodedButLearnsNoOtherSchema() {
    String topic = secured.topic();
    String user = secured.user();
    secured.allow(user, "READ TOPIC " + topic);
    Wire reader = secured.raw(user).wire();
    String register =
        "{'subject':'hidden','schema':'{\\'type\\':\\'enum\\',\\'name\\':\\'E\\',\\'symbols\\':[\\'SECRET\\']}'}";
    int id = admin.wire().call(ApiType.REGISTER_SCHEMA, register).getInteger("id");
    String base64 = Base64.getEncoder().encodeToString(SchemaFraming.frame(id, new byte[1]));
    String decode =
        "{'topic':'%s','payloads':[{'partition':0,'offset':0,'base64':'%s'}]}"
            .formatted(topic, base64);

    assertThat(reader.call(ApiType.DECODE_PAYLOADS, decode).encode())
        .contains("has no record with schema")
        .doesNotContain("SECRET");
    assertThat(
            reader
                .call(ApiType.DECODE_PAYLOADS, decode.replace("'offset':0", "'offset':9"))
                .encode())
        .contains("has no record with schema");
    try (var producer =
        new KafkaProducer<>(
            secured.settings("admin"), new ByteArraySerializer(), new ByteArraySerializer())) {
      assertThat(
              producer.send(
                  new ProducerRecord<>(topic, 0, null, SchemaFraming.frame(id, new byte[1]))))
          .succeedsWithin(Duration.ofSeconds(30));
    }
    assertThat(reader.call(ApiType.DECODE_PAYLOADS, decode).encode()).contains("SECRET");
    assertThat(reader.call(ApiType.GET_SCHEMA, "{'id':" + id + "}").getInteger("error"))
        .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED.code());
  }

  @Test
  void balancingNeedsAlterOnTheCluster() {
    Wire stranger = secured.raw(secured.user("stranger")).wire();
    assertThat(stranger.call(ApiType.BALANCE, "{'dryRun':true}").getInteger("error"))
        .isEqualTo(Errors.CLUSTER_AUTHORIZATION_FAILED.code());
    assertThat(audit.entriesOf("stranger")).containsExactly("cluster.balance cluster refused");
    assertThat(admin.wire().call(ApiType.BALANCE, "{}").getJsonArray("moves")).isEmpty();
    assertThat(audit.entriesOf("admin")).contains("cluster.balance cluster unchanged");
  }

  @Test
  void revokingAnothersTokenNeedsAlterOnTheCluster() {
    String request = "{'token':'" + Secured.token("leaver") + "'}";
    assertThat(wrong.call(ApiType.REVOKE_TOKEN, request).getInteger("error"))
        .isEqualTo(Errors.CLUSTER_AUTHORIZATION_FAILED.code());
    assertThat(admin.wire().call(ApiType.REVOKE_TOKEN, request).getLong("expires")).isPositive();
    assertThat(audit.entriesOf("admin"))
        .anyMatch(entry -> entry.matches("token.revoke token:\\w+ done"));
  }

  @TestFactory
  Stream<DynamicTest> kafka() {
    return tests(KAFKA, AuthorizationMatrixTest::tryKafka);
  }

  @TestFactory
  Stream<DynamicTest> routes() {
    return tests(HTTP, AuthorizationMatrixTest::tryRoute);
  }

  @TestFactory
  Stream<DynamicTest> ops() {
    return tests(SOCKET, AuthorizationMatrixTest::tryOp);
  }

  private static void tryKafka(List<String> row, MatrixFixture fixture) throws IOException {
    ApiKeys key = ApiKeys.valueOf(row.get(0));
    Map<String, Object> fields = fixture.fields(row.get(2));
    boolean lists = fields.containsKey("lists");
    short newest = key.latestVersion(false);
    try (var nobody = new Wire(secured.broker().port())) {
      nobody.send(AnyRequest.of(key, newest, fields), newest);
      assertThat(nobody.isHungUp())
          .as("nobody is hung up on")
          .isEqualTo(!row.get(1).equals("open"));
    }
    if (row.get(1).equals("open")) {
      return;
    }
    fixture.withEachDenied(
        denied -> {
          int oldest = Math.max(key.oldestVersion(), (int) fields.getOrDefault("since", 0));
          for (short version = (short) oldest; version <= newest; version++) {
            String response =
                wrong
                    .call(ApiMessage.class, AnyRequest.of(key, version, fields), version)
                    .toString();
            if (lists) {
              assertThat(response).doesNotContain(fixture.lastName());
            } else {
              assertThat(response)
                  .as("v%d without %s", version, denied)
                  .contains("rrorCode=" + ERRORS.get(denied.split(" ", -1)[1]).code());
            }
          }
        });
    fixture.withRights(
        () -> {
          String response =
              right.call(ApiMessage.class, AnyRequest.of(key, newest, fields), newest).toString();
          assertThat(response)
              .doesNotContain("rrorCode=-1")
              .contains(lists ? fixture.lastName() : "");
          ERRORS
              .values()
              .forEach(error -> assertThat(response).doesNotContain("rrorCode=" + error.code()));
        });
  }

  private static void tryRoute(List<String> row, MatrixFixture fixture) {
    String[] route = fixture.fill(row.get(0)).split(" ", -1);
    boolean lists = row.get(3).equals("lists");
    String body = lists || row.get(3).isEmpty() ? null : fixture.fill(row.get(3));
    int status = Integer.parseInt(row.get(2));
    TestHttpClient.Response anonymous = http.call(route[0], route[1], body);
    if (row.get(1).equals("open")) {
      assertThat(anonymous.status()).isEqualTo(status);
      return;
    }
    anonymous.error(401, "unauthorized");
    fixture.withEachDenied(
        denied -> {
          TestHttpClient.Response reply =
              http("wrong").call(route[0], route[1], body, login.headers("wrong"));
          if (lists) {
            assertThat(reply.json(200).toString()).doesNotContain(fixture.lastName());
          } else {
            reply.error(403, "forbidden");
          }
        });
    fixture.withRights(
        () -> {
          var request = http.request(route[0], route[1], body, login.headers("right"));
          var reply =
              TestBroker.get(
                  http("right").client().sendAsync(request, HttpResponse.BodyHandlers.ofLines()));
          try (Stream<String> lines = reply.body()) {
            assertThat(reply.statusCode()).isEqualTo(status);
            assertThat(!lists || lines.anyMatch(line -> line.contains(fixture.lastName())))
                .isTrue();
          }
        });
  }

  private static void tryOp(List<String> row, MatrixFixture fixture) {
    String op = row.get(0);
    boolean asMember = row.get(3).startsWith("member");
    String fields = fixture.fill(row.get(3).replaceFirst("^member ?", ""));
    String join = fixture.fill("'topic':':topic','group':':group'");
    try (var nobody = new TestWebSocketClient(http)) {
      if (row.get(1).equals("open")) {
        nobody.send(op, fields).expect(row.get(2));
        return;
      }
      nobody.send(op, fields).expectError("unauthorized");
    }
    fixture.withEachDenied(
        denied -> {
          try (var client = new TestWebSocketClient(http("wrong"), login.headers("wrong"))) {
            client
                .send(asMember ? "subscribe" : op, asMember ? join : fields)
                .expectError("forbidden");
            if (asMember && !op.equals("unsubscribe")) {
              client.send(op, fields).expectError("bad_request");
            }
          }
        });
    fixture.withRights(
        () -> {
          try (var client = new TestWebSocketClient(http("right"), login.headers("right"))) {
            if (asMember) {
              client.send("subscribe", join).expect("subscribed");
              client.expect("assigned");
            }
            client.send(op, fields);
            (op.equals("credit") ? client.send("ping", "") : client).expect(row.get(2));
          }
        });
  }

  private interface RowTest {
    void run(List<String> row, MatrixFixture fixture) throws IOException;
  }

  private static Stream<DynamicTest> tests(String table, RowTest test) {
    audit.skip();
    return DynamicTest.stream(
        rows(table),
        row -> row.get(0) + " with " + row.get(1),
        row -> {
          var fixture = new MatrixFixture(secured, login, admin, http, row.get(1));
          try {
            test.run(row, fixture);
          } catch (AssertionError failure) {
            audit.skip();
            throw failure;
          }
          boolean lists = row.stream().anyMatch(cell -> cell.startsWith("lists"));
          audit.check(row.get(0), row.get(1), fixture, lists);
        });
  }

  private static Stream<List<String>> rows(String table) {
    return table.lines().map(line -> Stream.of(line.split("\\|", -1)).map(String::strip).toList());
  }

  private static List<String> names(String table) {
    return rows(table).map(row -> row.get(0)).toList();
  }

  private static TestHttpClient http(String user) {
    return login.http(http.port(), user);
  }
}
