package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import io.vertx.core.Future;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;

/** CreateAcls. */
record CreateAclsApi(SecurityAdmin securityAdmin)
    implements ApiTable.Handler<CreateAclsRequestData> {
  @Override
  public Future<CreateAclsResponseData> handle(
      RequestContext context, CreateAclsRequestData request) {
    var response = new CreateAclsResponseData();
    var parts = new ResponseParts();
    for (var requested : request.creations()) {
      var fields =
          new AclFields(
              requested.resourceType(),
              requested.resourceName(),
              requested.resourcePatternType(),
              requested.principal(),
              requested.host(),
              requested.operation(),
              requested.permissionType());
      var result = new AclCreationResult();
      response.results().add(result);
      parts.add(
          () -> securityAdmin.addAcl(context.principal(), fields.toAcl()),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return parts.whenComplete(response);
  }
}
