package dev.millrace.pipe.run;

import dev.millrace.config.Config;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.SettingChange;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.define.Reach;
import dev.millrace.pipe.define.Secret;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Resource;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a worker and its source and sink are given.
 *
 * @param owner whose rights count for topics; the group and the transactions are the node's own
 * @param all every pipe that the node knows
 */
public record Job(
    Definition pipe,
    String group,
    Principal owner,
    List<Definition> all,
    Config config,
    Calls calls,
    Vitals vitals) {

  public static void requireRights(Authorizer authorizer, Principal who, Definition pipe) {
    if (pipe.from() instanceof Definition.TopicEnd from) {
      authorizer.require(who, Operation.READ, Resource.topic(from.topic()));
    }
    if (pipe.to() instanceof Definition.TopicEnd to) {
      authorizer.require(who, Operation.WRITE, Resource.topic(to.topic()));
    }
    if (pipe.deadLetters() != null) {
      authorizer.require(who, Operation.WRITE, Resource.topic(pipe.deadLetters()));
    }
  }

  public Reach reach() {
    return Reach.of(pipe, config);
  }

  /** Reads the secret, and keeps it out of every message from now on. */
  public @Nullable String reveal(@Nullable Secret secret) throws IOException {
    String text = reach().read(secret);
    vitals.hide(text);
    return text;
  }

  public @Nullable Topic findTopic(String name) {
    return calls.metadata().find(name);
  }

  /** The topic, which is first created like this if there is none. */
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
    } catch (Refusal refusal) {
      if (refusal.code() != ErrorCode.TOPIC_ALREADY_EXISTS) {
        throw refusal;
      }
      return calls.await(broker -> broker.topics().require(owner, name));
    }
  }
}
