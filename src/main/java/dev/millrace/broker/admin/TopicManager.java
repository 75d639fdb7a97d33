package dev.millrace.broker.admin;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.bus.Loop;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Objects;
import java.util.UUID;

/** Finds, creates, alters and deletes topics. */
public final class TopicManager {
  /** Longer than the controller tries, so that it passes only if there is no controller. */
  private static final long MAX_WAIT_FOR_INCREASE_MS = 4000;

  private static final long INCREASE_POLL_MS = 2;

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
  public Metadata metadata(Principal principal) {
    return metadata(principal, Operation.DESCRIBE);
  }

  /** The metadata with only the topics on which the user may do the operation. */
  public Metadata metadata(Principal principal, Operation operation) {
    return authorizer.metadata(principal, operation);
  }

  /**
   * Throws, in this order, for a user who is not authorized, an invalid name, and an unknown topic.
   */
  public Topic requireByName(Principal principal, Operation operation, String name) {
    Metadata metadata = metadata(principal, operation);
    if (metadata.find(name) == null && !metadata.hides(name)) {
      TopicNames.check(name);
    }
    return metadata.require(name);
  }

  /**
   * Call it before finding a topic to change. The audit trail then has the change that was tried,
   * and not just the look-up, also for a user who may not describe the topic.
   */
  public void refuseIfHidden(Principal principal, Operation change, String name) {
    if (metadata(principal).hides(name)) {
      authorizer.require(principal, change, Resource.topic(name));
    }
  }

  /** Runs {@code action} on this loop after every change to the metadata, until the node stops. */
  public void onChange(Runnable action) {
    view.watch(loop, action);
  }

  /** The topic, which is first created if {@code mayCreate} and the node's settings allow. */
  public Future<Topic> find(Principal principal, String name, boolean mayCreate) {
    Topic topic = metadata(principal).find(name);
    if (topic != null) {
      return Future.succeededFuture(topic);
    }
    return Futures.attempt(
        () -> {
          authorizer.require(principal, Operation.DESCRIBE, Resource.topic(name));
          TopicNames.check(name);
          if (!mayCreate || !autoCreate) {
            return Future.succeededFuture(metadata(principal).require(name));
          }
          return change(principal, CreateTopic.withDefaults(name))
              .recover(
                  failure ->
                      BrokerException.of(failure).code() == ErrorCode.TOPIC_ALREADY_EXISTS
                          ? awaitVisible(principal, name)
                          : Future.failedFuture(failure));
        });
  }

  /** The topic, even if it was made through another node a moment ago. It is never created. */
  public Future<Topic> require(Principal principal, String name) {
    Metadata metadata = metadata(principal);
    return metadata.find(name) == null
            && !metadata.hides(name)
            && metadata.registrations().size() > 1
        ? awaitVisible(principal, name)
        : Futures.attempt(() -> Future.succeededFuture(metadata.require(name)));
  }

  /** Completes once this node's metadata is as new as the controller's was when asked. */
  public Future<Void> catchUp() {
    return controller.catchUp().mapEmpty();
  }

  public Future<Topic> findForWrite(Principal principal, String name) {
    Resource topic = Resource.topic(name);
    if (!authorizer.isAllowed(principal, Operation.WRITE, topic)) {
      return Future.failedFuture(authorizer.authorizationError(principal, Operation.WRITE, topic));
    }
    return find(principal, name, mayCreate(principal, name))
        .recover(
            failure ->
                BrokerException.of(failure).code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                    ? require(principal, name)
                    : Future.failedFuture(failure));
  }

  /** For a writer who means the topic with this id, and no later one of its name. */
  public Future<Topic> requireForWrite(Principal principal, String name, UUID id) {
    return Futures.attempt(
            () -> {
              authorizer.require(principal, Operation.WRITE, Resource.topic(name));
              return require(principal, name);
            })
        .map(
            topic -> {
              if (!topic.id().equals(id)) {
                throw new BrokerException(
                    ErrorCode.UNKNOWN_TOPIC_ID, "Topic " + name + " was deleted and made anew");
              }
              return topic;
            });
  }

  /**
   * Gives the topic to choose a write's partitions by, and keeps their number fixed until {@link
   * #endPlacedWrite}. It waits while partitions are being added.
   */
  public Future<Topic> beginPlacedWrite(Topic topic) {
    Promise<Topic> current = Promise.promise();
    beginPlacedWrite(topic, loop.monotonicMs() + MAX_WAIT_FOR_INCREASE_MS, current);
    return current.future();
  }

  private void beginPlacedWrite(Topic topic, long deadlineMs, Promise<Topic> result) {
    // A write to a deleted topic gets its error from the partition.
    Topic current = Objects.requireNonNullElse(view.placedWrites().begin(topic.id()), topic);
    if (current.isIncreasing() && loop.monotonicMs() < deadlineMs) {
      endPlacedWrite(topic);
      loop.after(INCREASE_POLL_MS, () -> beginPlacedWrite(topic, deadlineMs, result));
    } else {
      result.complete(current);
    }
  }

  public void endPlacedWrite(Topic topic) {
    view.placedWrites().end(topic.id());
  }

  /**
   * Creates, grows, configures or deletes a topic. Completes with the topic as it then is, or was
   * before its deletion.
   */
  public Future<Topic> change(Principal principal, ControllerRequest<Topic> request) {
    return Futures.attempt(
        () -> {
          authorize(principal, request);
          Metadata before = view.current();
          AuditEvent attempt = AdminEvents.attempt(principal, request, before);
          return authorizer
              .audit()
              .change(
                  attempt,
                  () -> controller.call(request),
                  after -> AdminEvents.accepted(attempt, request, before, after));
        });
  }

  private void authorize(Principal principal, ControllerRequest<Topic> request) {
    if (request instanceof CreateTopic create) {
      if (!mayCreate(principal, create.name())) {
        throw authorizer.authorizationError(
            principal, Operation.CREATE, Resource.topic(create.name()));
      }
    } else if (request instanceof ControllerRequest.AddPartitions add) {
      authorizer.require(principal, Operation.ALTER, add.topicId());
    } else if (request instanceof ControllerRequest.ChangeSettings change) {
      authorizer.require(principal, Operation.ALTER_CONFIGS, change.topicId());
    } else if (request instanceof ControllerRequest.DeleteTopic delete) {
      authorizer.require(principal, Operation.DELETE, delete.topicId());
    } else {
      authorizer.require(principal, Operation.ALTER, Resource.CLUSTER);
    }
  }

  /** Whether there is any name under which the principal may create a topic. */
  public boolean mayCreateAny(Principal principal) {
    return authorizer.isAllowedOnAny(principal, Operation.CREATE, ResourceType.TOPIC)
        || mayCreate(principal, Acl.ANY);
  }

  public boolean mayCreate(Principal principal, String name) {
    return authorizer.isAllowed(principal, Operation.CREATE, Resource.topic(name))
        || authorizer.isAllowed(principal, Operation.CREATE, Resource.CLUSTER);
  }

  /**
   * For a topic that another client has just created, which this node's metadata may not have yet.
   */
  private Future<Topic> awaitVisible(Principal principal, String name) {
    return controller.catchUp().map(unused -> metadata(principal).require(name));
  }

  public void requireWritable(Principal principal, Topic topic) {
    requireWritable(authorizer, principal, topic);
  }

  /** Records the refusal. */
  public static void requireWritable(Authorizer authorizer, Principal principal, Topic topic) {
    if (topic.isInternal()) {
      throw authorizer.refusal(
          principal, Operation.WRITE, Resource.topic(topic.name()), readOnlyError(topic));
    }
  }

  public static BrokerException readOnlyError(Topic topic) {
    return new BrokerException(
        ErrorCode.INVALID_TOPIC_EXCEPTION, topic.name() + " is internal, and can only be read");
  }
}
