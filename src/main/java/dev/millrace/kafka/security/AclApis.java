package dev.millrace.kafka.security;

import dev.millrace.broker.auth.SecurityAdmin;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.access.Acl;
import dev.millrace.model.BrokerException;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsMatchingAcl;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.message.DescribeAclsResponseData.AclDescription;
import org.apache.kafka.common.message.DescribeAclsResponseData.DescribeAclsResource;

/** CreateAcls, DescribeAcls and DeleteAcls. */
record AclApis(SecurityAdmin accounts) {
  Future<CreateAclsResponseData> create(RequestContext context, CreateAclsRequestData request) {
    var response = new CreateAclsResponseData();
    var outcomes = new ResponseParts();
    for (var asked : request.creations()) {
      var fields =
          new AclFields(
              asked.resourceType(),
              asked.resourceName(),
              asked.resourcePatternType(),
              asked.principal(),
              asked.host(),
              asked.operation(),
              asked.permissionType());
      var result = new AclCreationResult();
      response.results().add(result);
      outcomes.add(
          () -> accounts.addAcl(context.principal(), fields.toAcl()),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.whenComplete(response);
  }

  Future<DescribeAclsResponseData> describe(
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
      for (Acl acl : accounts.acls(context.principal(), fields.toFilter())) {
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
    } catch (BrokerException refusal) {
      response.setErrorCode(KafkaTypes.code(refusal)).setErrorMessage(KafkaTypes.message(refusal));
    }
    found.forEach((resource, acls) -> response.resources().add(resource.duplicate().setAcls(acls)));
    return Future.succeededFuture(response);
  }

  Future<DeleteAclsResponseData> delete(RequestContext context, DeleteAclsRequestData request) {
    var response = new DeleteAclsResponseData();
    var outcomes = new ResponseParts();
    for (var asked : request.filters()) {
      var fields =
          new AclFields(
              asked.resourceTypeFilter(),
              asked.resourceNameFilter(),
              asked.patternTypeFilter(),
              asked.principalFilter(),
              asked.hostFilter(),
              asked.operation(),
              asked.permissionType());
      var result = new DeleteAclsFilterResult();
      response.filterResults().add(result);
      outcomes.add(
          () -> accounts.removeAcls(context.principal(), fields.toFilter()),
          done -> {
            result
                .setErrorCode(KafkaTypes.code(done.cause()))
                .setErrorMessage(KafkaTypes.message(done.cause()));
            if (done.succeeded()) {
              result.setMatchingAcls(done.result().stream().map(AclApis::removed).toList());
            }
          });
    }
    return outcomes.whenComplete(response);
  }

  private static DeleteAclsMatchingAcl removed(Acl acl) {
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
