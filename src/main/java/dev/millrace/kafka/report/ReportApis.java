package dev.millrace.kafka.report;

import com.google.common.base.Suppliers;
import dev.millrace.broker.Broker;
import dev.millrace.broker.report.GroupJson;
import dev.millrace.broker.report.GroupReport;
import dev.millrace.broker.report.SettingsPreview;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.metadata.controller.ControllerRequest.ChangeSettings;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.metadata.settings.SettingUnits;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** DescribeHealth, ReportGroups, MoveGroup and PreviewSettings. */
public final class ReportApis {
  private interface Call {
    /** Gives a writer that is inside the response's object. */
    Future<JsonWriter> respond(Broker broker, Principal principal, JsonFields request);
  }

  private ReportApis() {}

  /** The new broker must reach other nodes. The first call makes it, as most loops get none. */
  public static void addTo(ApiTable table, Supplier<Broker> newBroker) {
    Supplier<Future<Broker>> opened =
        Suppliers.memoize(
            () -> {
              Broker broker = newBroker.get();
              return broker.open().map(broker);
            });
    table.addRaw(ApiType.DESCRIBE_HEALTH, handler(opened, ReportApis::describeHealth));
    table.addRaw(ApiType.REPORT_GROUPS, handler(opened, ReportApis::reportGroups));
    table.addRaw(ApiType.MOVE_GROUP, handler(opened, ReportApis::moveGroup));
    table.addRaw(ApiType.PREVIEW_SETTINGS, handler(opened, ReportApis::previewSettings));
  }

  private static JsonApi handler(Supplier<Future<Broker>> opened, Call call) {
    return (context, request) ->
        opened
            .get()
            .compose(broker -> call.respond(broker, context.principal(), request))
            .map(json -> json.endObject().toBytes());
  }

  private static Future<JsonWriter> describeHealth(
      Broker broker, Principal principal, JsonFields request) {
    request.allow();
    return broker
        .nodes()
        .report(principal)
        .map(report -> report.writeTo(response(), Integer.MAX_VALUE));
  }

  private static Future<JsonWriter> reportGroups(
      Broker broker, Principal principal, JsonFields request) {
    Future<List<GroupReport>> reports =
        request
            .allow("group")
            .find("group")
            .map(name -> broker.groupReporter().report(principal, name.string()).map(List::of))
            .orElseGet(() -> broker.groupReporter().reportAll(principal));
    JsonWriter json = response();
    return reports.map(all -> json.objects("groups", all, each -> GroupJson.write(json, each)));
  }

  private static Future<JsonWriter> moveGroup(
      Broker broker, Principal principal, JsonFields request) {
    String group = request.allow("group", "topic", "offsets", "dryRun").require("group").string();
    boolean dryRun = request.find("dryRun").map(JsonValue::bool).orElse(false);
    Map<Integer, Long> offsets = new TreeMap<>();
    for (JsonValue item : request.require("offsets").items()) {
      JsonFields at = item.fields().allow("partition", "offset");
      offsets.put(
          (int) at.require("partition").wholeNumber(0, Integer.MAX_VALUE),
          at.require("offset").wholeNumber(0, Long.MAX_VALUE));
    }
    return broker
        .topics()
        .require(principal, request.require("topic").string())
        .compose(topic -> broker.groupMover().move(principal, group, topic, offsets, dryRun))
        .map(unused -> response());
  }

  private static Future<JsonWriter> previewSettings(
      Broker broker, Principal principal, JsonFields request) {
    List<SettingChange> changes =
        SettingUnits.changesIn(request.allow("topic", "settings").require("settings").fields());
    return broker
        .topics()
        .require(principal, request.require("topic").string())
        .compose(
            topic ->
                broker
                    .topics()
                    .change(principal, new ChangeSettings(topic.id(), changes, false, true))
                    .compose(after -> SettingsPreview.of(broker.reads(), principal, topic, after)))
        .map(preview -> preview.writeTo(response()));
  }

  private static JsonWriter response() {
    return new JsonWriter().beginObject();
  }
}
