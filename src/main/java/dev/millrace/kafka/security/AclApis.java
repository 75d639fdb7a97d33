package dev.millrace.kafka.security;

import dev.millrace.broker.Accounts;
import dev.millrace.kafka.net.Call;
import dev.millrace.kafka.net.KafkaTypes;
import dev.millrace.kafka.net.Outcomes;
import dev.millrace.metadata.access.Acl;
import dev.millrace.model.Refusal;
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
record AclApis(Accounts accounts) {
  Future<CreateAclsResponseData> create(Call call, CreateAclsRequestData request) {
    var response = new CreateAclsResponseData();
    var outcomes = new Outcomes();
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
          () -> accounts.addAcl(call.principal(), fields.toAcl()),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return outcomes.then(response);
  }

  Future<DescribeAclsResponseData> describe(Call call, DescribeAclsRequestData request) {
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
      for (Acl acl : accounts.acls(call.principal(), fields.toFilter())) {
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
    } catch (Refusal refusal) {
      response.setErrorCode(KafkaTypes.code(refusal)).setErrorMessage(KafkaTypes.message(refusal));
    }
    found.forEach((resource, acls) -> response.resources().add(resource.duplicate().setAcls(acls)));
    return Future.succeededFuture(response);
  }

  Future<DeleteAclsResponseData> delete(Call call, DeleteAclsRequestData request) {
    var response = new DeleteAclsResponseData();
    var outcomes = new Outcomes();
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
          () -> accounts.removeAcls(call.principal(), fields.toFilter()),
          done -> {
            result
                .setErrorCode(KafkaTypes.code(done.cause()))
                .setErrorMessage(KafkaTypes.message(done.cause()));
            if (done.succeeded()) {
              result.setMatchingAcls(done.result().stream().map(AclApis::removed).toList());
            }
          });
    }
    return outcomes.then(response);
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
