package dev.millrace.web;

import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;

/**
 * A topic, a group and a transactional id that exist, and the rights to them that a row of {@link
 * AuthorizationMatrixTest} names.
 */
final class MatrixFixture {
  private final Secured secured;
  private final MatrixLogin login;
  private final RawClient.Named topic;
  private final String group = Secured.newName("group") + ".";
  private final String transaction = Secured.newName("transaction") + ".";
  private final List<String> rights = new ArrayList<>();

  MatrixFixture(
      Secured secured, MatrixLogin login, RawClient admin, TestHttpClient http, String needs) {
    this.secured = secured;
    this.login = login;
    topic = admin.create(Secured.newName("topic") + ".", 1);
    Map<String, String> results =
        Map.of(
            "T",
            "TOPIC " + topic.name(),
            "O",
            "TOPIC " + topic.name() + "-copy",
            "G",
            "GROUP " + group,
            "X",
            "TRANSACTIONAL_ID " + transaction,
            "C",
            "CLUSTER");
    for (Matcher need = Pattern.compile("(\\w+) (\\w)").matcher(needs); need.find(); ) {
      rights.add(need.group(1) + " " + results.get(need.group(2)));
    }
    if (needs.contains(" G")) {
      http.call(
              "POST",
              fill("/v1/groups/:group/offsets"),
              fill("{'topic':':topic','to':'latest'}"),
              "Authorization",
              "Bearer " + Secured.token("admin"))
          .json(200);
    }
    if (needs.contains(" X")) {
      var init =
          new InitProducerIdRequestData()
              .setTransactionalId(transaction)
              .setTransactionTimeoutMs(60_000);
      RawClient.until(
          () -> admin.wire().call(InitProducerIdResponseData.class, init).errorCode() == 0);
    }
  }

  /** Such as "READ TOPIC name". */
  List<String> rights() {
    return rights;
  }

  String lastName() {
    return rights.get(rights.size() - 1).replaceAll(".* ", "");
  }

  String fill(String text) {
    return text.replace(":topic", topic.name())
        .replace(":group", group)
        .replace(":pipe", "none")
        .replace("/:user", "/none")
        .replace(
            "DELETE /v1/acls",
            "DELETE /v1/acls?user=gone&permission=deny&operation=all&resource=cluster")
        .replaceFirst("/keys$", "/keys?key=none")
        .replace(":folder/:file", "app/main.js");
  }

  Map<String, Object> fields(String more) {
    Map<String, Object> fields = new HashMap<>(Map.of("topic_id", topic.id()));
    Stream.of("name", "topic", "topic_names", "resource_name", "subscribed_topic_names")
        .forEach(name -> fields.put(name, topic.name()));
    Stream.of("group_id", "groups", "group_ids", "groups_names")
        .forEach(name -> fields.put(name, group));
    Stream.of("transactional_id", "transactional_ids", "v3_and_below_transactional_id")
        .forEach(name -> fields.put(name, transaction));
    for (String field : more.split(" ", -1)) {
      String text = field.replaceFirst("^\\w*=?", "");
      fields.put(
          field.replaceFirst("=.*", ""),
          switch (text) {
            case "null" -> null;
            case "[]" -> List.of();
            case "none" -> Uuid.ZERO_UUID;
            case "G" -> group;
            case "X" -> transaction;
            default ->
                text.matches("-?\\d+") && !field.contains("name=") ? Integer.valueOf(text) : text;
          });
    }
    return fields;
  }

  /** "wrong" has every other right to what the row names. */
  void withEachDenied(Consumer<String> attempt) {
    String[] all =
        rights.stream()
            .map(right -> right.replaceFirst("\\w+", "ALL"))
            .distinct()
            .toArray(String[]::new);
    for (String denied : rights) {
      List<AclBinding> acls = new ArrayList<>(Secured.bindings(login.grantee("wrong"), all));
      // WriteTxnMarkers takes CLUSTER_ACTION in place of ALTER.
      acls.addAll(Secured.denials(login.grantee("wrong"), denied, "CLUSTER_ACTION CLUSTER"));
      with(acls, () -> attempt.accept(denied));
    }
  }

  void withRights(Runnable attempt) {
    with(Secured.bindings(login.grantee("right"), rights.toArray(String[]::new)), attempt);
  }

  private static boolean isReadByRightUser(AclBinding acl) {
    return acl.entry().principal().endsWith("right")
        && acl.entry().operation() == AclOperation.READ;
  }

  private void with(List<AclBinding> acls, Runnable attempt) {
    TestBroker.get(secured.admin().createAcls(acls).all());
    try {
      attempt.run();
    } finally {
      // A subscription may outlast its row, and to lose its right would be a refusal in another.
      List<AclBindingFilter> ended =
          acls.stream().filter(acl -> !isReadByRightUser(acl)).map(AclBinding::toFilter).toList();
      TestBroker.get(secured.admin().deleteAcls(ended).all());
    }
  }
}
