package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.Acl;
import io.vertx.core.Future;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsMatchingAcl;

/** DeleteAcls. */
record DeleteAclsApi(SecurityAdmin securityAdmin)
    implements ApiTable.Handler<DeleteAclsRequestData> {
  @Override
  public Future<DeleteAclsResponseData> handle(
      RequestContext context, DeleteAclsRequestData request) {
    var response = new DeleteAclsResponseData();
    var parts = new ResponseParts();
    for (var requested : request.filters()) {
      var fields =
          new AclFields(
              requested.resourceTypeFilter(),
              requested.resourceNameFilter(),
              requested.patternTypeFilter(),
              requested.principalFilter(),
              requested.hostFilter(),
              requested.operation(),
              requested.permissionType());
      var result = new DeleteAclsFilterResult();
      response.filterResults().add(result);
      parts.add(
          () -> securityAdmin.removeAcls(context.principal(), fields.toFilter()),
          done -> {
            result
                .setErrorCode(KafkaTypes.code(done.cause()))
                .setErrorMessage(KafkaTypes.message(done.cause()));
            if (done.succeeded()) {
              result.setMatchingAcls(
                  done.result().stream().map(DeleteAclsApi::matchingAcl).toList());
            }
          });
    }
    return parts.whenComplete(response);
  }

  private static DeleteAclsMatchingAcl matchingAcl(Acl acl) {
    return new DeleteAclsMatchingAcl()
        .setErrorMessage(null)
        .setResourceType(acl.type().code())
        .setResourceName(acl.name())
        .setPatternType(AclFields.patternOf(acl))
        .setPrincipal(acl.principal())
        .setHost(acl.host())
        .setOperation(acl.operation().code())
        .setPermissionType(AclFields.permissionOf(acl));
  }
}
