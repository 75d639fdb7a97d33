package dev.millrace.web.rest;

import dev.millrace.broker.Topics;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.ControllerRequest.AddPartitions;
import dev.millrace.metadata.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.SettingChange;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.access.Operation;
import dev.millrace.partition.PartitionRequest.Status;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Listing, creating, describing, changing and deleting topics. */
public final class TopicRoutes {
  private record Patch(@Nullable Integer partitions, List<SettingChange> settings) {}

  private final Backend backend;
  private final Topics topics;

  public TopicRoutes(Backend backend) {
    this.backend = backend;
    topics = backend.broker().topics();
  }

  public Future<Void> list(Call call) {
    Query query = call.query("internal", "figures");
    boolean withInternal = query.flag("internal");
    List<Topic> shown =
        topics.metadata(call.who()).topics().stream()
            .filter(topic -> withInternal || !topic.isInternal())
            .toList();
    if (query.flag("figures")) {
      return TopicFigures.measure(backend.broker().reads(), call.who(), shown)
          .compose(all -> replyWithFigures(call, all));
    }
    return call.reply(
        200, json -> json.objects("topics", shown, topic -> writeSummary(call, json, topic)));
  }

  private Future<Void> replyWithFigures(Call call, List<TopicFigures> all) {
    return call.reply(
        200,
        json ->
            json.objects(
                "topics", all, each -> each.write(writeSummary(call, json, each.topic()))));
  }

  public Future<Void> create(Call call) {
    return call.body(backend, TopicRoutes::readCreate)
        .compose(request -> topics.change(call.who(), request))
        .compose(
            topic -> {
              call.response().putHeader(HttpHeaders.LOCATION, "/v1/topics/" + topic.name());
              return call.reply(201, json -> writeSummary(call, json, topic));
            });
  }

  public Future<Void> describe(Call call) {
    return backend.topic(call.who(), call.topicName()).compose(topic -> describe(call, topic));
  }

  private Future<Void> describe(Call call, Topic topic) {
    List<Integer> indexes = IntStream.range(0, topic.partitions().size()).boxed().toList();
    List<Future<Status>> statuses =
        indexes.stream()
            .map(index -> backend.broker().reads().status(call.who(), topic.partition(index)))
            .toList();
    return Future.join(statuses)
        .transform(
            unused ->
                call.reply(
                    200,
                    json -> {
                      writeSummary(call, json, topic).name("effectiveSettings").beginObject();
                      if (showsSettings(call, topic)) {
                        for (TopicSetting setting : TopicSetting.values()) {
                          json.field(setting.key(), topic.valueOf(setting));
                        }
                      }
                      json.endObject()
                          .objects(
                              "logs",
                              indexes,
                              index -> writeLog(json, topic, index, statuses.get(index)));
                    }));
  }

  /** Both changes are tried before either is made. */
  public Future<Void> change(Call call) {
    return backend.topic(call.who(), call.topicName()).compose(topic -> change(call, topic));
  }

  private Future<Void> change(Call call, Topic topic) {
    return call.body(backend, TopicRoutes::readPatch)
        .compose(
            patch ->
                apply(call, topic, patch, true).compose(unused -> apply(call, topic, patch, false)))
        .compose(changed -> call.reply(200, json -> writeSummary(call, json, changed)));
  }

  public Future<Void> delete(Call call) {
    return backend
        .topic(call.who(), call.topicName())
        .compose(topic -> topics.change(call.who(), new DeleteTopic(topic.id())))
        .onSuccess(unused -> call.response().setStatusCode(204).end())
        .mapEmpty();
  }

  private Future<Topic> apply(Call call, Topic topic, Patch patch, boolean dryRun) {
    Future<Topic> configured =
        patch.settings().isEmpty()
            ? Future.succeededFuture(topic)
            : topics.change(
                call.who(), new ChangeSettings(topic.id(), patch.settings(), false, dryRun));
    Integer total = patch.partitions();
    return total == null || total == topic.partitions().size()
        ? configured
        : configured.compose(
            unused ->
                topics.change(call.who(), new AddPartitions(topic.id(), total, null, dryRun)));
  }

  private static CreateTopic readCreate(JsonFields body) {
    body.allow("name", "partitions", "replicas", "settings");
    return new CreateTopic(
        body.require("name").string(),
        count(body, "partitions"),
        count(body, "replicas"),
        List.of(),
        settings(body),
        false);
  }

  private static Patch readPatch(JsonFields body) {
    return new Patch(count(body.allow("partitions", "settings"), "partitions"), settings(body));
  }

  private static @Nullable Integer count(JsonFields body, String name) {
    return body.find(name).map(value -> (int) value.wholeNumber(1, Integer.MAX_VALUE)).orElse(null);
  }

  private static List<SettingChange> settings(JsonFields body) {
    List<SettingChange> changes = new ArrayList<>();
    body.find("settings")
        .ifPresent(
            settings ->
                settings
                    .fields()
                    .all()
                    .forEach(
                        (key, value) ->
                            changes.add(
                                value.isNull()
                                    ? new SettingChange(SettingChange.Kind.RESET, key, null)
                                    : SettingChange.set(key, value.scalarText()))));
    return changes;
  }

  private JsonWriter writeSummary(Call call, JsonWriter json, Topic topic) {
    json.field("name", topic.name())
        .field("topicId", topic.id().toString())
        .field("internal", topic.isInternal())
        .field("partitions", topic.partitions().size())
        .field("replicas", topic.replicas())
        .name("settings")
        .beginObject();
    if (showsSettings(call, topic)) {
      topic.settings().overrides().forEach(json::field);
    }
    return json.endObject();
  }

  private boolean showsSettings(Call call, Topic topic) {
    return !topics.metadata(call.who(), Operation.DESCRIBE_CONFIGS).hides(topic.name());
  }

  /** A partition that is offline must not hide the others. */
  private static void writeLog(JsonWriter json, Topic topic, int index, Future<Status> status) {
    ClusterRoutes.writePlacement(json, index, topic.partitions().get(index));
    if (status.failed()) {
      Problem.of(status.cause()).writeFields(json.name("error").beginObject()).endObject();
    } else {
      json.field("start", status.result().bounds().startOffset())
          .field("end", status.result().bounds().lastStableOffset())
          .field("bytes", status.result().sizeBytes());
    }
  }
}
