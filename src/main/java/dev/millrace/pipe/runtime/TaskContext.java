package dev.millrace.pipe.runtime;

import dev.millrace.config.Config;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.pipe.definition.ExternalAccessPolicy;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeSecret;
import dev.millrace.pipe.schedule.TaskMemory;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import dev.millrace.stream.table.KeyTables;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a task, its source and its sink are given.
 *
 * @param owner whose rights count for topics; the group and the transactions are the node's own
 * @param allPipes every pipe that the node knows now
 * @param restartResend has the last resend carried out again, from where the target now is
 */
public record TaskContext(
    PipeDefinition pipe,
    String group,
    Principal owner,
    Supplier<List<PipeDefinition>> allPipes,
    Config config,
    KeyTables keyTables,
    BlockingCalls calls,
    TaskSchemas schemas,
    TaskMemory memory,
    PipeStatus status,
    Runnable restartResend) {

  public static void authorize(Authorizer authorizer, Principal principal, PipeDefinition pipe) {
    if (pipe.from() instanceof PipeDefinition.TopicEnd from) {
      authorizer.require(principal, Operation.READ, Resource.topic(from.topic()));
    }
    for (String topic : pipe.targetTopics()) {
      authorizer.require(principal, Operation.WRITE, Resource.topic(topic));
    }
    if (pipe.deadLetters() != null) {
      authorizer.require(principal, Operation.WRITE, Resource.topic(pipe.deadLetters()));
    }
  }

  /** No right that is granted can mend these, so the error names the command that does. */
  public void requireValidOwner() {
    if (!calls.broker().authorizer().isAuthenticated(owner)) {
      throw new BrokerException(
          ErrorCode.SASL_AUTHENTICATION_FAILED,
          "%s. To have it act as you from where it is, run: millrace pipe adopt %s"
              .formatted(
                  owner.isAnonymous()
                      ? "The pipe was declared before authentication was turned on, and has no user"
                      : "The pipe's user " + owner.name() + " was removed",
                  pipe.name()));
    }
  }

  public ExternalAccessPolicy accessPolicy() {
    return ExternalAccessPolicy.of(pipe, config);
  }

  /** Reads the secret, and has it redacted from every later message. */
  public @Nullable String readSecret(@Nullable PipeSecret secret) throws IOException {
    String text = accessPolicy().readSecret(secret);
    status.addSecret(text);
    return text;
  }

  /** Null if the source is a table, or does not exist. */
  public @Nullable Topic sourceTopic() {
    return pipe.from() instanceof PipeDefinition.TopicEnd from ? findTopic(from.topic()) : null;
  }

  /** Whether this task resends dead letters. */
  public boolean isResending() {
    return group.equals(pipe.resendGroup());
  }

  /** Whether another pipe writes to the same target. */
  public boolean sharesTarget() {
    return allPipes.get().stream()
        .anyMatch(other -> !other.name().equals(pipe.name()) && mayBeSame(other.to(), pipe.to()));
  }

  private static boolean mayBeSame(PipeDefinition.To one, PipeDefinition.To other) {
    if (one instanceof PipeDefinition.ToTable first
        && other instanceof PipeDefinition.ToTable second) {
      return first.table().mayBe(second.table());
    }
    return one.identity().equals(other.identity());
  }

  public @Nullable Topic findTopic(String name) {
    return calls.metadata().find(name);
  }

  /**
   * Returns the topic, after creating it with these partitions and settings if it does not exist.
   */
  public Topic findOrCreate(
      String name, @Nullable Integer partitions, Map<String, String> settings) {
    Topic topic = findTopic(name);
    if (topic != null) {
      return topic;
    }
    List<SettingChange> changes =
        settings.entrySet().stream()
            .map(it -> SettingChange.set(it.getKey(), it.getValue()))
            .toList();
    var request = new CreateTopic(name, partitions, null, List.of(), changes, false);
    try {
      return calls.await(broker -> broker.topics().change(owner, request));
    } catch (BrokerException error) {
      if (error.code() != ErrorCode.TOPIC_ALREADY_EXISTS) {
        throw error;
      }
      return calls.await(broker -> broker.topics().require(owner, name));
    }
  }
}
