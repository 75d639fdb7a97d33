package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.access.Acl;
import dev.millrace.model.BrokerException;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.DescribeAclsResponseData.AclDescription;
import org.apache.kafka.common.message.DescribeAclsResponseData.DescribeAclsResource;

/** DescribeAcls. */
record DescribeAclsApi(SecurityAdmin securityAdmin)
    implements ApiTable.Handler<DescribeAclsRequestData> {
  @Override
  public Future<DescribeAclsResponseData> handle(
      RequestContext context, DescribeAclsRequestData request) {
    var fields =
        new AclFields(
            request.resourceTypeFilter(),
            request.resourceNameFilter(),
            request.patternTypeFilter(),
            request.principalFilter(),
            request.hostFilter(),
            request.operation(),
            request.permissionType());
    var response = new DescribeAclsResponseData().setErrorMessage(null);
    Map<DescribeAclsResource, List<AclDescription>> found = new LinkedHashMap<>();
    try {
      for (Acl acl : securityAdmin.acls(context.principal(), fields.toFilter())) {
        var resource =
            new DescribeAclsResource()
                .setResourceType(acl.type().code())
                .setResourceName(acl.name())
                .setPatternType(AclFields.patternOf(acl));
        found
            .computeIfAbsent(resource, unused -> new ArrayList<>())
            .add(
                new AclDescription()
                    .setPrincipal(acl.principal())
                    .setHost(acl.host())
                    .setOperation(acl.operation().code())
                    .setPermissionType(AclFields.permissionOf(acl)));
      }
    } catch (BrokerException error) {
      response.setErrorCode(KafkaTypes.code(error)).setErrorMessage(KafkaTypes.message(error));
    }
    found.forEach((resource, acls) -> response.resources().add(resource.duplicate().setAcls(acls)));
    return Future.succeededFuture(response);
  }
}
