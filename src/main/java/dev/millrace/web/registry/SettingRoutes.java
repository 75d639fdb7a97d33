package dev.millrace.web.registry;

import static dev.millrace.registry.api.Subject.COMPATIBILITY;
import static dev.millrace.registry.api.Subject.MODE;
import static dev.millrace.registry.api.Subject.NORMALIZE;

import dev.millrace.broker.schema.Schemas;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.RegistryException;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.Compatibility;
import dev.millrace.web.common.WebBackend;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The routes under {@code /config} and {@code /mode}. */
record SettingRoutes(WebBackend backend) {
  /** What a config's compatibility is called in answers. Some clients send it so too. */
  private static final String LEVEL = "compatibilityLevel";

  Future<Void> config(RegistryCall call) {
    return withOwn(call, RegistryException.NO_SUBJECT_CONFIG, COMPATIBILITY, NORMALIZE)
        .compose(subject -> respondWithConfig(call, LEVEL, subject));
  }

  Future<Void> setConfig(RegistryCall call) {
    return call.http()
        .body(backend, SettingRoutes::readConfig)
        .compose(settings -> configure(call, settings))
        .compose(unused -> schemas().queries().subject(call.principal(), call.subject()))
        .compose(subject -> respondWithConfig(call, COMPATIBILITY, subject));
  }

  Future<Void> resetConfig(RegistryCall call) {
    return configure(call, Map.of(COMPATIBILITY, "", NORMALIZE, ""))
        .compose(before -> respondWithConfig(call, LEVEL, before));
  }

  Future<Void> mode(RegistryCall call) {
    return withOwn(call, RegistryException.NO_SUBJECT_MODE, MODE)
        .compose(subject -> respondWithMode(call, subject.mode().name()));
  }

  Future<Void> setMode(RegistryCall call) {
    return call.http()
        .body(
            backend,
            body -> nameOf(body.require(MODE), Mode.values(), RegistryException.INVALID_MODE))
        .compose(
            mode ->
                configure(call, Map.of(MODE, mode)).compose(unused -> respondWithMode(call, mode)));
  }

  Future<Void> resetMode(RegistryCall call) {
    return configure(call, Map.of(MODE, ""))
        .compose(before -> respondWithMode(call, before.mode().name()));
  }

  private Schemas schemas() {
    return backend.broker().schemas();
  }

  private Future<Subject> configure(RegistryCall call, Map<String, String> settings) {
    return schemas()
        .admin()
        .configure(call.principal(), call.subject(), settings, call.flag("force"));
  }

  /** Refuses a subject that has none of these settings itself, unless the call says otherwise. */
  private Future<Subject> withOwn(RegistryCall call, int code, String... keys) {
    boolean mayInherit = call.flag("defaultToGlobal") || call.subject().equals(Subject.GLOBAL);
    return schemas()
        .queries()
        .subject(call.principal(), call.subject())
        .map(
            subject -> {
              if (!mayInherit && Stream.of(keys).noneMatch(subject.own()::containsKey)) {
                throw new RegistryException(
                    code, "Subject '%s' has no %s of its own".formatted(subject.name(), keys[0]));
              }
              return subject;
            });
  }

  /** A setting that would have no effect is refused. */
  private static Map<String, String> readConfig(JsonFields body) {
    Map<String, String> settings = new HashMap<>();
    body.all()
        .forEach(
            (name, value) -> {
              if (value.isNull()) {
                return;
              }
              switch (name) {
                case COMPATIBILITY, LEVEL ->
                    settings.put(
                        COMPATIBILITY,
                        nameOf(value, Compatibility.values(), RegistryException.INVALID_CONFIG));
                case NORMALIZE -> settings.put(NORMALIZE, String.valueOf(value.bool()));
                default ->
                    throw new RegistryException(
                        RegistryException.INVALID_CONFIG,
                        "There is no setting %s; there are compatibility and normalize"
                            .formatted(JsonValue.quote(name)));
              }
            });
    return settings;
  }

  private static String nameOf(JsonValue given, Enum<?>[] choices, int code) {
    List<String> names = Stream.of(choices).map(Enum::name).toList();
    String name = given.string().toUpperCase(Locale.ROOT);
    if (!names.contains(name)) {
      throw new RegistryException(
          code, given.refuse("must be one of " + String.join(", ", names)).getMessage());
    }
    return name;
  }

  private static Future<Void> respondWithConfig(
      RegistryCall call, String levelName, Subject subject) {
    return call.respond(
        json -> {
          json.beginObject().field(levelName, subject.compatibility().name());
          if (subject.normalizes()) {
            json.field(NORMALIZE, true);
          }
          json.endObject();
        });
  }

  private static Future<Void> respondWithMode(RegistryCall call, String mode) {
    return call.respond(json -> json.beginObject().field(MODE, mode).endObject());
  }
}
