package dev.millrace.kafka.admin;

import dev.millrace.broker.Broker;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;

/** DeleteTopics, by name or by id. */
record DeleteTopicsApi(Broker broker) implements ApiTable.Handler<DeleteTopicsRequestData> {
  @Override
  public Future<DeleteTopicsResponseData> handle(
      RequestContext context, DeleteTopicsRequestData request) {
    Metadata metadata = broker.topics().metadata(context.principal());
    List<DeleteTopicState> all = new ArrayList<>(request.topics());
    request.topicNames().forEach(name -> all.add(new DeleteTopicState().setName(name)));
    Set<Object> duplicates =
        ResponseParts.duplicates(all.stream().map(each -> identity(each, metadata)));
    Set<Object> seen = new HashSet<>();
    List<DeletableTopicResult> results = new ArrayList<>();
    var parts = new ResponseParts();
    for (DeleteTopicState requested : all) {
      if (!seen.add(identity(requested, metadata))) {
        continue;
      }
      var result =
          new DeletableTopicResult().setName(requested.name()).setTopicId(requested.topicId());
      results.add(result);
      parts.add(
          () -> {
            ResponseParts.requireUniqueTopic(duplicates.contains(identity(requested, metadata)));
            if (requested.name() != null) {
              broker
                  .topics()
                  .refuseIfHidden(context.principal(), Operation.DELETE, requested.name());
            }
            return broker
                .topics()
                .change(context.principal(), new DeleteTopic(toDelete(requested, metadata).id()));
          },
          deleted -> {
            Throwable failure = deleted.cause();
            result.setErrorCode(
                requested.name() == null
                    ? KafkaTypes.code(failure)
                    : KafkaTypes.codeByName(failure));
            result.setErrorMessage(KafkaTypes.message(failure));
            if (deleted.succeeded()) {
              result
                  .setName(deleted.result().name())
                  .setTopicId(KafkaTypes.toKafka(deleted.result().id()));
            }
          });
    }
    // The response's collection is keyed by name, which a deletion by id learns only at the end.
    var response = new DeleteTopicsResponseData();
    return parts.whenComplete(response).andThen(unused -> response.responses().addAll(results));
  }

  /** Equal for a topic's name and its id. */
  private static Object identity(DeleteTopicState requested, Metadata metadata) {
    Topic named = requested.name() == null ? null : metadata.find(requested.name());
    return named == null
        ? requested
        : new DeleteTopicState().setTopicId(KafkaTypes.toKafka(named.id()));
  }

  private static Topic toDelete(DeleteTopicState requested, Metadata metadata) {
    if ((requested.name() == null) == requested.topicId().equals(Uuid.ZERO_UUID)) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "Give either the topic's name or its id");
    }
    return requested.name() == null
        ? metadata.require(KafkaTypes.fromKafka(requested.topicId()))
        : metadata.require(requested.name());
  }
}
