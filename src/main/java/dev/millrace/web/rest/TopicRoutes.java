package dev.millrace.web.rest;

import dev.millrace.broker.admin.ClusterReport;
import dev.millrace.broker.admin.TopicManager;
import dev.millrace.broker.report.SettingsPreview;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.ClusterHealth;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.controller.ControllerRequest.AddPartitions;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.DeleteTopic;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.SettingUnits;
import dev.millrace.metadata.settings.TopicSetting;
import dev.millrace.partition.api.PartitionRequest.LeaderStatus;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Lists, creates, describes, changes and deletes topics. */
public final class TopicRoutes {
  private record Patch(
      @Nullable Integer partitions, List<SettingChange> settings, boolean dryRun) {}

  private final WebBackend backend;
  private final TopicManager topics;

  public TopicRoutes(WebBackend backend) {
    this.backend = backend;
    topics = backend.broker().topics();
  }

  public Future<Void> list(HttpCall call) {
    QueryParams query = call.query("internal", "figures");
    boolean withInternal = query.flag("internal");
    List<Topic> visible =
        topics.metadata(call.principal()).topics().stream()
            .filter(topic -> withInternal || !topic.isInternal())
            .toList();
    if (query.flag("figures")) {
      return TopicStats.collect(backend.broker().reads(), call.principal(), visible)
          .compose(all -> respondWithStats(call, all));
    }
    return call.respond(
        200, json -> json.objects("topics", visible, topic -> writeSummary(call, json, topic)));
  }

  private Future<Void> respondWithStats(HttpCall call, List<TopicStats> all) {
    return call.respond(
        200,
        json ->
            json.objects(
                "topics",
                all,
                each -> each.write(writeSummary(call, json, each.topic()), health())));
  }

  public Future<Void> create(HttpCall call) {
    return call.body(backend, TopicRoutes::readCreate)
        .compose(request -> topics.change(call.principal(), request))
        .compose(
            topic -> {
              call.response().putHeader(HttpHeaders.LOCATION, "/v1/topics/" + topic.name());
              return call.respond(201, json -> writeSummary(call, json, topic));
            });
  }

  public Future<Void> describe(HttpCall call) {
    return backend
        .topic(call.principal(), call.topicName())
        .compose(topic -> describe(call, topic));
  }

  private Future<Void> describe(HttpCall call, Topic topic) {
    List<Integer> indexes = IntStream.range(0, topic.partitions().size()).boxed().toList();
    List<Future<LeaderStatus>> statuses =
        indexes.stream()
            .map(
                index ->
                    backend
                        .broker()
                        .reads()
                        .statusForReport(call.principal(), topic.partition(index)))
            .toList();
    return Future.join(statuses)
        .transform(
            unused ->
                call.respond(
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

  public Future<Void> change(HttpCall call) {
    return backend.topic(call.principal(), call.topicName()).compose(topic -> change(call, topic));
  }

  private Future<Void> change(HttpCall call, Topic topic) {
    return call.body(backend, TopicRoutes::readPatch)
        .compose(
            patch -> patch.dryRun() ? preview(call, topic, patch) : change(call, topic, patch));
  }

  private Future<Void> change(HttpCall call, Topic topic, Patch patch) {
    // Of two changes, both are validated before either is made.
    boolean isTwo = !patch.settings().isEmpty() && patch.partitions() != null;
    return (isTwo ? apply(call, topic, patch, true) : Future.succeededFuture(topic))
        .compose(unused -> apply(call, topic, patch, false))
        .compose(changed -> call.respond(200, json -> writeSummary(call, json, changed)));
  }

  private Future<Void> preview(HttpCall call, Topic topic, Patch patch) {
    return apply(call, topic, patch, true)
        .map(checked -> checked.withSettings(topic.settings().with(patch.settings())))
        .compose(
            after ->
                SettingsPreview.of(backend.broker().reads(), call.principal(), topic, after)
                    .compose(
                        preview ->
                            call.respond(
                                200, json -> preview.writeTo(writeSummary(call, json, after)))));
  }

  public Future<Void> delete(HttpCall call) {
    topics.refuseIfHidden(call.principal(), Operation.DELETE, call.topicName());
    return backend
        .topic(call.principal(), call.topicName())
        .compose(topic -> topics.change(call.principal(), new DeleteTopic(topic.id())))
        .onSuccess(unused -> call.response().setStatusCode(204).end())
        .mapEmpty();
  }

  private Future<Topic> apply(HttpCall call, Topic topic, Patch patch, boolean dryRun) {
    Future<Topic> configured =
        patch.settings().isEmpty()
            ? Future.succeededFuture(topic)
            : topics.change(
                call.principal(), new ChangeSettings(topic.id(), patch.settings(), false, dryRun));
    Integer total = patch.partitions();
    return total == null || total == topic.partitions().size()
        ? configured
        : configured.compose(
            unused ->
                topics.change(
                    call.principal(),
                    new AddPartitions(
                        topic.id(), total, null, dryRun ? patch.settings() : List.of(), dryRun)));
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
    body.allow("partitions", "settings", "dryRun");
    return new Patch(
        count(body, "partitions"),
        settings(body),
        body.find("dryRun").map(JsonValue::bool).orElse(false));
  }

  private static @Nullable Integer count(JsonFields body, String name) {
    return body.find(name).map(value -> (int) value.wholeNumber(1, Integer.MAX_VALUE)).orElse(null);
  }

  private static List<SettingChange> settings(JsonFields body) {
    return body.find("settings")
        .map(JsonValue::fields)
        .map(SettingUnits::changesIn)
        .orElse(List.of());
  }

  private JsonWriter writeSummary(HttpCall call, JsonWriter json, Topic topic) {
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

  private ClusterHealth health() {
    return backend.broker().nodes().health();
  }

  private boolean showsSettings(HttpCall call, Topic topic) {
    return !topics.metadata(call.principal(), Operation.DESCRIBE_CONFIGS).hides(topic.name());
  }

  /** A partition that is offline must not hide the others. */
  private void writeLog(JsonWriter json, Topic topic, int index, Future<LeaderStatus> status) {
    ClusterReport.writePartition(json, health(), topic, index);
    if (status.failed()) {
      WebError.of(status.cause()).writeFields(json.name("error").beginObject()).endObject();
    } else {
      json.field("start", status.result().bounds().logStartOffset())
          .field("end", status.result().bounds().lastStableOffset())
          .field("bytes", status.result().sizeBytes());
    }
  }
}
