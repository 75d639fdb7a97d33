package dev.millrace.broker.admin;

import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;

/** Finds, creates, alters and deletes topics. */
public final class TopicManager {
  private final ControllerClient controller;
  private final MetadataView view;
  private final Authorizer authorizer;
  private final Loop loop;
  private final boolean autoCreate;

  public TopicManager(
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
   * Throws, in this order, for a user who is not authorized, an invalid name, and an unknown topic.
   */
  public Topic requireByName(Principal who, Operation operation, String name) {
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
    return Futures.attempt(
        () -> {
          authorizer.require(who, Operation.DESCRIBE, Resource.topic(name));
          TopicNames.check(name);
          if (!mayCreate || !autoCreate) {
            return Future.succeededFuture(metadata(who).require(name));
          }
          return change(who, CreateTopic.withDefaults(name))
              .recover(
                  failure ->
                      BrokerException.of(failure).code() == ErrorCode.TOPIC_ALREADY_EXISTS
                          ? awaitVisible(who, name)
                          : Future.failedFuture(failure));
        });
  }

  /** The topic, even if it was made through another node a moment ago. It is never created. */
  public Future<Topic> require(Principal who, String name) {
    Metadata metadata = metadata(who);
    return metadata.find(name) == null
            && !metadata.hides(name)
            && metadata.registrations().size() > 1
        ? awaitVisible(who, name)
        : Futures.attempt(() -> Future.succeededFuture(metadata.require(name)));
  }

  /** Completes once this node's metadata is as new as the controller's was when asked. */
  public Future<Void> catchUp() {
    return controller.catchUp().mapEmpty();
  }

  public Future<Topic> findForWrite(Principal who, String name) {
    Resource topic = Resource.topic(name);
    if (!authorizer.isAllowed(who, Operation.WRITE, topic)) {
      return Future.failedFuture(authorizer.authorizationError(who, Operation.WRITE, topic));
    }
    return find(who, name, mayCreate(who, name))
        .recover(
            failure ->
                BrokerException.of(failure).code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                    ? require(who, name)
                    : Future.failedFuture(failure));
  }

  /**
   * Creates, grows, configures or deletes a topic. Completes with the topic as it then is, or was
   * before its deletion.
   */
  public Future<Topic> change(Principal who, ControllerRequest<Topic> request) {
    return Futures.attempt(
        () -> {
          authorize(who, request);
          return controller.call(request);
        });
  }

  private void authorize(Principal who, ControllerRequest<Topic> request) {
    if (request instanceof CreateTopic create) {
      if (!mayCreate(who, create.name())) {
        throw authorizer.authorizationError(who, Operation.CREATE, Resource.topic(create.name()));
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
    return authorizer.isAllowed(who, Operation.CREATE, Resource.topic(name))
        || authorizer.isAllowed(who, Operation.CREATE, Resource.CLUSTER);
  }

  /**
   * For a topic that another client has just created, which this node's metadata may not have yet.
   */
  private Future<Topic> awaitVisible(Principal who, String name) {
    return controller.catchUp().map(unused -> metadata(who).require(name));
  }

  public static void requireWritable(Topic topic) {
    if (topic.isInternal()) {
      throw new BrokerException(
          ErrorCode.INVALID_TOPIC_EXCEPTION, topic.name() + " is internal, and can only be read");
    }
  }
}
