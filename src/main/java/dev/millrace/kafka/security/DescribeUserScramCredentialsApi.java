package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.User;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;

/** DescribeUserScramCredentials. */
record DescribeUserScramCredentialsApi(SecurityAdmin securityAdmin)
    implements ApiTable.Handler<DescribeUserScramCredentialsRequestData> {
  @Override
  public Future<DescribeUserScramCredentialsResponseData> handle(
      RequestContext context, DescribeUserScramCredentialsRequestData request) {
    var response = new DescribeUserScramCredentialsResponseData().setErrorMessage(null);
    List<String> requested =
        request.users() == null ? List.of() : request.users().stream().map(UserName::name).toList();
    Map<String, User> users = new LinkedHashMap<>();
    try {
      securityAdmin.users(context.principal()).forEach(user -> users.put(user.name(), user));
    } catch (BrokerException error) {
      return Future.succeededFuture(
          response.setErrorCode(KafkaTypes.code(error)).setErrorMessage(error.getMessage()));
    }
    Set<String> duplicates = ResponseParts.duplicates(requested.stream());
    for (String name : requested.isEmpty() ? users.keySet() : new LinkedHashSet<>(requested)) {
      var result = new DescribeUserScramCredentialsResult().setUser(name).setErrorMessage(null);
      response.results().add(result);
      User user = users.get(name);
      if (duplicates.contains(name)) {
        result
            .setErrorCode(ErrorCode.DUPLICATE_RESOURCE.number())
            .setErrorMessage("The request names this user twice");
      } else if (user == null) {
        result
            .setErrorCode(ErrorCode.RESOURCE_NOT_FOUND.number())
            .setErrorMessage("There is no such user");
      } else {
        result.setCredentialInfos(
            user.credentials().stream().map(DescribeUserScramCredentialsApi::info).toList());
      }
    }
    return Future.succeededFuture(response);
  }

  private static CredentialInfo info(Credential credential) {
    return new CredentialInfo()
        .setMechanism(credential.mechanism().code())
        .setIterations(credential.iterations());
  }
}
