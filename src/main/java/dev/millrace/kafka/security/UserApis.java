package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.controller.ControllerRequest.ChangeUser;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.security.Scram;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;
import org.apache.kafka.common.protocol.Errors;

/** DescribeUserScramCredentials and AlterUserScramCredentials. */
record UserApis(SecurityAdmin accounts) {
  Future<DescribeUserScramCredentialsResponseData> describe(
      RequestContext context, DescribeUserScramCredentialsRequestData request) {
    var response = new DescribeUserScramCredentialsResponseData().setErrorMessage(null);
    List<String> asked =
        request.users() == null ? List.of() : request.users().stream().map(UserName::name).toList();
    Map<String, User> users = new LinkedHashMap<>();
    try {
      accounts.users(context.principal()).forEach(user -> users.put(user.name(), user));
    } catch (BrokerException refusal) {
      return Future.succeededFuture(
          response.setErrorCode(KafkaTypes.code(refusal)).setErrorMessage(refusal.getMessage()));
    }
    Set<String> repeated = ResponseParts.duplicates(asked.stream());
    for (String name : asked.isEmpty() ? users.keySet() : new LinkedHashSet<>(asked)) {
      var result = new DescribeUserScramCredentialsResult().setUser(name).setErrorMessage(null);
      response.results().add(result);
      User user = users.get(name);
      if (repeated.contains(name)) {
        result
            .setErrorCode(Errors.DUPLICATE_RESOURCE.code())
            .setErrorMessage("The request names this user twice");
      } else if (user == null) {
        result
            .setErrorCode(Errors.RESOURCE_NOT_FOUND.code())
            .setErrorMessage("There is no such user");
      } else {
        result.setCredentialInfos(user.credentials().stream().map(UserApis::info).toList());
      }
    }
    return Future.succeededFuture(response);
  }

  /** A user's changes are made together or not at all. */
  Future<AlterUserScramCredentialsResponseData> alter(
      RequestContext context, AlterUserScramCredentialsRequestData request) {
    var sets =
        request.upsertions().stream()
            .collect(Collectors.groupingBy(ScramCredentialUpsertion::name));
    var removals =
        request.deletions().stream().collect(Collectors.groupingBy(ScramCredentialDeletion::name));
    Set<String> names = new TreeSet<>(sets.keySet());
    names.addAll(removals.keySet());
    var response = new AlterUserScramCredentialsResponseData();
    var outcomes = new ResponseParts();
    for (String name : names) {
      var result = new AlterUserScramCredentialsResult().setUser(name);
      response.results().add(result);
      outcomes.add(
          () ->
              accounts.changeUser(
                  context.principal(),
                  () ->
                      change(
                          name,
                          sets.getOrDefault(name, List.of()),
                          removals.getOrDefault(name, List.of()))),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.whenComplete(response);
  }

  private static ChangeUser change(
      String name, List<ScramCredentialUpsertion> sets, List<ScramCredentialDeletion> removals) {
    Stream<Byte> named =
        Stream.concat(
            sets.stream().map(ScramCredentialUpsertion::mechanism),
            removals.stream().map(ScramCredentialDeletion::mechanism));
    if (!ResponseParts.duplicates(named).isEmpty()) {
      throw new BrokerException(
          ErrorCode.DUPLICATE_RESOURCE, "The request changes one credential twice");
    }
    return new ChangeUser(
        name,
        sets.stream()
            .map(
                each ->
                    Scram.fromSalted(
                        type(each.mechanism()),
                        each.iterations(),
                        each.salt(),
                        each.saltedPassword()))
            .toList(),
        removals.stream().map(each -> type(each.mechanism())).toList());
  }

  private static ScramType type(byte code) {
    return ScramType.withCode(code)
        .orElseThrow(
            () ->
                new BrokerException(
                    ErrorCode.UNSUPPORTED_SASL_MECHANISM, "There is no SCRAM mechanism " + code));
  }

  private static CredentialInfo info(Credential credential) {
    return new CredentialInfo()
        .setMechanism(credential.mechanism().code())
        .setIterations(credential.iterations());
  }
}
