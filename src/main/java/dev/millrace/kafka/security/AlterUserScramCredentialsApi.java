package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.controller.ControllerRequest.ChangeUser;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.security.Scram;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult;

/** AlterUserScramCredentials. */
record AlterUserScramCredentialsApi(SecurityAdmin securityAdmin)
    implements ApiTable.Handler<AlterUserScramCredentialsRequestData> {
  /** A user's changes are made together or not at all. */
  @Override
  public Future<AlterUserScramCredentialsResponseData> handle(
      RequestContext context, AlterUserScramCredentialsRequestData request) {
    var upsertions =
        request.upsertions().stream()
            .collect(Collectors.groupingBy(ScramCredentialUpsertion::name));
    var deletions =
        request.deletions().stream().collect(Collectors.groupingBy(ScramCredentialDeletion::name));
    Set<String> names = new TreeSet<>(upsertions.keySet());
    names.addAll(deletions.keySet());
    var response = new AlterUserScramCredentialsResponseData();
    var parts = new ResponseParts();
    for (String name : names) {
      var result = new AlterUserScramCredentialsResult().setUser(name);
      response.results().add(result);
      parts.add(
          () ->
              securityAdmin.changeUser(
                  context.principal(),
                  name,
                  () ->
                      change(
                          name,
                          upsertions.getOrDefault(name, List.of()),
                          deletions.getOrDefault(name, List.of()))),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return parts.whenComplete(response);
  }

  private static ChangeUser change(
      String name,
      List<ScramCredentialUpsertion> upsertions,
      List<ScramCredentialDeletion> deletions) {
    Stream<Byte> mechanisms =
        Stream.concat(
            upsertions.stream().map(ScramCredentialUpsertion::mechanism),
            deletions.stream().map(ScramCredentialDeletion::mechanism));
    if (!ResponseParts.duplicates(mechanisms).isEmpty()) {
      throw new BrokerException(
          ErrorCode.DUPLICATE_RESOURCE, "The request changes one credential twice");
    }
    return new ChangeUser(
        name,
        upsertions.stream()
            .map(
                each ->
                    Scram.fromSalted(
                        type(each.mechanism()),
                        each.iterations(),
                        each.salt(),
                        each.saltedPassword()))
            .toList(),
        deletions.stream().map(each -> type(each.mechanism())).toList());
  }

  private static ScramType type(byte code) {
    return ScramType.withCode(code)
        .orElseThrow(
            () ->
                new BrokerException(
                    ErrorCode.UNSUPPORTED_SASL_MECHANISM, "There is no SCRAM mechanism " + code));
  }
}
