package dev.millrace.broker;

import dev.millrace.bus.Loop;
import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;

/** Finding, creating, changing and deleting topics. */
public final class Topics {
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;
  private final Loop loop;
  private final boolean autoCreate;

  Topics(
      ControllerClient controller,
      MetadataView view,
      Authorizer authorizer,
      Loop loop,
      boolean autoCreate) {
    this.authorizer = authorizer;

    this.controller = controller;
    this.view = view;
    this.loop = loop;
    this.autoCreate = autoCreate;
  }

  /** The metadata as this user may see it. */
  public Metadata metadata(Principal who) {
    return metadata(who, Operation.DESCRIBE);
  }

  /** With only the topics that the user may do this to. */
  public Metadata metadata(Principal who, Operation operation) {
    return authorizer.metadata(who, operation);
  }

  /**
   * Refuses a user who may not do this to it, then a name that no topic can have, then one that
   * none has.
   */
  public Topic named(Principal who, Operation operation, String name) {
    Metadata metadata = metadata(who, operation);
    if (metadata.find(name) == null && !metadata.hides(name)) {
      TopicNames.check(name);
    }
    return metadata.require(name);
  }

  /** Runs {@code action} on this loop after every change to the metadata, until the node stops. */
  public void onChange(Runnable action) {
    view.watch(loop, action);
  }

  /** The topic, which is first created if {@code mayCreate} and the node's settings allow. */
  public Future<Topic> find(Principal who, String name, boolean mayCreate) {
    Topic topic = metadata(who).find(name);
    if (topic != null) {
      return Future.succeededFuture(topic);
    }
    return Attempt.of(
        () -> {
          authorizer.require(who, Operation.DESCRIBE, Resource.topic(name));
          TopicNames.check(name);
          if (!mayCreate || !autoCreate) {
            return Future.succeededFuture(metadata(who).require(name));
          }
          return change(who, CreateTopic.withDefaults(name))
              .recover(
                  failure ->
                      Refusal.of(failure).code() == ErrorCode.TOPIC_ALREADY_EXISTS
                          ? awaitShown(who, name)
                          : Future.failedFuture(failure));
        });
  }

  /** The topic, even if it was made through another node a moment ago. It is never created. */
  public Future<Topic> require(Principal who, String name) {
    Metadata metadata = metadata(who);
    return metadata.find(name) == null && !metadata.hides(name) && metadata.members().size() > 1
        ? awaitShown(who, name)
        : Attempt.of(() -> Future.succeededFuture(metadata.require(name)));
  }

  /** Completes once this node's metadata is as new as the controller's was when asked. */
  public Future<Void> catchUp() {
    return controller.catchUp().mapEmpty();
  }

  Future<Topic> findToWrite(Principal who, String name) {
    Resource topic = Resource.topic(name);
    if (!authorizer.may(who, Operation.WRITE, topic)) {
      return Future.failedFuture(authorizer.refusal(who, Operation.WRITE, topic));
    }
    return find(who, name, mayCreate(who, name))
        .recover(
            failure ->
                Refusal.of(failure).code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                    ? require(who, name)
                    : Future.failedFuture(failure));
  }

  /** Creates, grows, configures or deletes a topic, and answers with what it then is, or was. */
  public Future<Topic> change(Principal who, ControllerRequest<Topic> request) {
    return Attempt.of(
        () -> {
          authorize(who, request);
          return controller.ask(request);
        });
  }

  private void authorize(Principal who, ControllerRequest<Topic> request) {
    if (request instanceof CreateTopic create) {
      if (!mayCreate(who, create.name())) {
        throw authorizer.refusal(who, Operation.CREATE, Resource.topic(create.name()));
      }
    } else if (request instanceof ControllerRequest.AddPartitions add) {
      authorizer.require(who, Operation.ALTER, add.topicId());
    } else if (request instanceof ControllerRequest.ChangeSettings change) {
      authorizer.require(who, Operation.ALTER_CONFIGS, change.topicId());
    } else if (request instanceof ControllerRequest.DeleteTopic delete) {
      authorizer.require(who, Operation.DELETE, delete.topicId());
    } else {
      authorizer.require(who, Operation.ALTER, Resource.CLUSTER);
    }
  }

  private boolean mayCreate(Principal who, String name) {
    return authorizer.may(who, Operation.CREATE, Resource.topic(name))
        || authorizer.may(who, Operation.CREATE, Resource.CLUSTER);
  }

  /** Another client has just created it, which this node may not have heard yet. */
  private Future<Topic> awaitShown(Principal who, String name) {
    return controller.catchUp().map(unused -> metadata(who).require(name));
  }

  static void requireWritable(Topic topic) {
    if (topic.isInternal()) {
      throw new Refusal(
          ErrorCode.INVALID_TOPIC_EXCEPTION, topic.name() + " is internal, and can only be read");
    }
  }
}
