package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.security.TokenIds;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Secured;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Checks what a row of {@link AuthorizationMatrixTest} has left in the audit trail. */
final class MatrixAudit {
  /**
   * The entries of a call as the right user: action, resource and outcome. A call that is not here
   * must leave none. "with" picks one of a call's rows by its rights. Many of the matrix's requests
   * are allowed and then fail; {@code AuditedChangesTest} has those changes succeed.
   */
  private static final String ENTRIES =
      """
      DELETE_RECORDS                                 | records.delete topic::topic done
      CREATE_TOPICS                                  | topic.create topic::topic failed
      CREATE_PARTITIONS                              | topic.alter topic::topic done
      DELETE_TOPICS                                  | topic.delete topic::topic done
      INCREMENTAL_ALTER_CONFIGS with ALTER C         | pipe.pause pipe:none failed
      ALTER_CONFIGS                                  | topic.alter-configs topic::topic done
      INCREMENTAL_ALTER_CONFIGS with ALTER_CONFIGS T | topic.alter-configs topic::topic done
      ELECT_LEADERS                                  | partition.elect topic::topic failed
      ALTER_PARTITION_REASSIGNMENTS                  | partition.move topic::topic failed
      UNREGISTER_BROKER                              | node.remove node:77 failed
      DELETE_GROUPS                                  | group.delete group::group done
      OFFSET_DELETE                                  | offsets.delete group::group done
      WRITE_TXN_MARKERS                              | transaction.abort topic::topic done
      ALTER_USER_SCRAM_CREDENTIALS                   | user.alter user::topic failed
      CREATE_ACLS                                    | acl.add topic::topic failed
      DELETE_ACLS                                    | acl.remove cluster unchanged
      ALTER_CLIENT_QUOTAS                            | quota.alter cluster done
      PATCH /v1/quotas                               | quota.alter cluster done
      POST /v1/revocations                           | token.revoke token:%s done
      DELETE /v1/sessions/:user                      | session.end user:none unchanged
      POST /v1/users                                 | user.alter user:taken failed
      PATCH /v1/users/:user                          | user.alter user:none failed
      DELETE /v1/users/:user                         | user.alter user:none failed
      POST /v1/acls                                  | acl.add cluster done
      DELETE /v1/acls                                | acl.remove cluster unchanged
      POST /v1/topics                                | topic.create topic::topic failed
      PATCH /v1/topics/:topic with ALTER T           | topic.alter topic::topic done
      PATCH /v1/topics/:topic with ALTER_CONFIGS T   | topic.alter-configs topic::topic done
      DELETE /v1/topics/:topic                       | topic.delete topic::topic done
      DELETE /v1/groups/:group                       | group.delete group::group done
      POST /v1/groups/:group/offsets                 | offsets.move group::group done
      POST /v1/pipes                                 | pipe.create pipe:p done
      PUT /v1/pipes/:pipe                            | pipe.replace pipe:none failed
      DELETE /v1/pipes/:pipe                         | pipe.delete pipe:none failed
      POST /v1/pipes/:pipe/pause                     | pipe.pause pipe:none failed
      POST /v1/pipes/:pipe/resume                    | pipe.resume pipe:none failed
      POST /v1/pipes/:pipe/resend                    | pipe.resend pipe:none failed
      POST /v1/pipes/:pipe/adopt                     | pipe.adopt pipe:none failed
      """
          .formatted(TokenIds.ofJti("gone"));

  /** The entries of open calls, which are only made by nobody. */
  private static final String OPEN_ENTRIES =
      """
      auth | login.token cluster refused
      """;

  private final Secured secured;
  private final AuditReader trail;

  /** The topics of the pipe that one row makes, which goes on asking for them as its owner. */
  private String pipeTopics = "none";

  MatrixAudit(Secured secured) {
    this.secured = secured;
    trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
  }

  /** Skips what has been recorded so far, so that one row's failure does not fail the next. */
  void skip() {
    trail.upToNow(secured.admin());
  }

  /**
   * For a call of Millrace's own, which has no row: the entries of one user since the last look.
   */
  List<String> entriesOf(String user) {
    return of(user, trail.upToNow(secured.admin()));
  }

  /** {@code lists}: whether the call leaves names out instead of refusing. */
  void check(String call, String needs, MatrixFixture fixture, boolean lists) {
    List<JsonObject> entries = trail.upToNow(secured.admin());
    String row = call + " with " + needs;
    if (call.equals("POST /v1/pipes")) {
      pipeTopics = fixture.fill("topic::topic");
    }
    if (needs.equals("open")) {
      assertThat(of(null, entries)).isEqualTo(expected(OPEN_ENTRIES, row, fixture));
      return;
    }
    assertThat(of(null, entries)).as("nobody's").containsExactly("request cluster refused");
    List<String> changes = expected(ENTRIES, row, fixture);
    assertThat(of("right", entries)).as("the right user's").isEqualTo(changes);
    if (needs.matches(".*(ALTER|CREATE|DELETE).*")) {
      assertThat(changes).as("a right to change something needs a line in ENTRIES").isNotEmpty();
    }
    checkRefusals(of("wrong", entries), lists ? List.of() : fixture.rights(), changes);
  }

  /** A refusal names the right that was missing, or else the change that was tried. */
  private static void checkRefusals(List<String> found, List<String> denied, List<String> changes) {
    List<String> tried = changes.stream().map(it -> it.replaceAll("\\w+$", "refused")).toList();
    List<String> missing = denied.stream().map(MatrixAudit::refusalOf).toList();
    assertThat(found)
        .as("the wrong user's")
        .isSubsetOf(Stream.concat(tried.stream(), missing.stream()).toList())
        .hasSizeGreaterThanOrEqualTo(denied.size());
    for (String refusal : missing) {
      assertThat(found)
          .as("the wrong user's")
          .containsAnyElementsOf(Stream.concat(tried.stream(), Stream.of(refusal)).toList());
    }
  }

  /** From "ALTER_CONFIGS TOPIC t" to "topic.alter-configs topic:t refused". */
  private static String refusalOf(String right) {
    String[] words = right.toLowerCase(Locale.ROOT).replace('_', '-').split(" ", -1);
    String resource = words.length == 2 ? words[1] : words[1] + ":" + words[2];
    return words[1] + "." + words[0] + " " + resource + " refused";
  }

  private static List<String> expected(String table, String row, MatrixFixture fixture) {
    return table
        .lines()
        .map(line -> line.split(" *\\| ", -1))
        .filter(line -> row.startsWith(line[0].contains(" with ") ? line[0] : line[0] + " with "))
        .map(line -> fixture.fill(line[1]))
        .toList();
  }

  /** Leaves out logins, and what the pipe does. */
  private List<String> of(String user, List<JsonObject> entries) {
    return entries.stream()
        .filter(entry -> String.valueOf(user).equals(String.valueOf(entry.getString("user"))))
        .filter(entry -> !AuditReader.summary(entry).matches("\\S+ login\\S+ cluster done"))
        .filter(
            entry -> !"right".equals(user) || !entry.getString("resource").startsWith(pipeTopics))
        .map(
            entry -> {
              assertThat(entry.getString("address")).isEqualTo("127.0.0.1");
              assertThat(entry.getBoolean("allowed"))
                  .isEqualTo(!entry.getString("outcome").equals("refused"));
              return AuditReader.summary(entry).split(" ", 2)[1];
            })
        .distinct()
        .toList();
  }
}
