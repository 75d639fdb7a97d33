package dev.millrace.web.rest;

import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaChange;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists and changes the stored quotas. */
public final class QuotaRoutes {
  private static final String USER = "user";
  private static final String EACH_USER = "eachUser";
  private static final String CLIENT_ID = "clientId";
  private static final String EACH_CLIENT_ID = "eachClientId";
  private static final String WRITE = "writeBytesPerSecond";
  private static final String READ = "readBytesPerSecond";

  private final WebBackend backend;

  public QuotaRoutes(WebBackend backend) {
    this.backend = backend;
  }

  public Future<Void> list(HttpCall call) {
    List<ClientQuota> quotas = backend.broker().quotaAdmin().list(call.principal());
    return call.respond(200, json -> json.objects("quotas", quotas, quota -> write(json, quota)));
  }

  public Future<Void> change(HttpCall call) {
    return call.body(backend, QuotaRoutes::readChange)
        .compose(
            change -> backend.broker().quotaAdmin().change(call.principal(), () -> change, false))
        .compose(quota -> call.respond(200, json -> write(json, quota)));
  }

  private static QuotaChange readChange(JsonFields body) {
    body.allow(USER, EACH_USER, CLIENT_ID, EACH_CLIENT_ID, WRITE, READ);
    var entity =
        new QuotaEntity(readPart(body, USER, EACH_USER), readPart(body, CLIENT_ID, EACH_CLIENT_ID));
    var change = new QuotaChange(entity, readRate(body, WRITE), readRate(body, READ));
    if (change.writeRate() == null && change.readRate() == null) {
      throw WebError.badRequest("Give " + WRITE + " or " + READ + ": a number, or null for none");
    }
    return change;
  }

  private static @Nullable String readPart(JsonFields body, String nameField, String eachField) {
    Optional<String> name = body.find(nameField).map(JsonValue::string).map(QuotaEntity::named);
    boolean isEach = body.find(eachField).map(JsonValue::bool).orElse(false);
    if (isEach && name.isPresent()) {
      throw WebError.badRequest("Give only one of " + nameField + " and " + eachField);
    }
    return isEach ? QuotaEntity.DEFAULT : name.orElse(null);
  }

  private static @Nullable Long readRate(JsonFields body, String field) {
    JsonValue rate = body.all().get(field);
    if (rate == null) {
      return null;
    }
    return rate.isNull() ? ClientQuota.UNSET : rate.wholeNumber(1, Long.MAX_VALUE);
  }

  private static void write(JsonWriter json, ClientQuota quota) {
    writePart(json, USER, EACH_USER, quota.entity().user());
    writePart(json, CLIENT_ID, EACH_CLIENT_ID, quota.entity().clientId());
    writeRate(json, WRITE, quota.writeRate());
    writeRate(json, READ, quota.readRate());
  }

  private static void writePart(
      JsonWriter json, String nameField, String eachField, @Nullable String part) {
    if (QuotaEntity.DEFAULT.equals(part)) {
      json.field(eachField, true);
    } else if (part != null) {
      json.field(nameField, part);
    }
  }

  private static void writeRate(JsonWriter json, String field, long rate) {
    if (rate == ClientQuota.UNSET) {
      json.field(field, null);
    } else {
      json.field(field, rate);
    }
  }
}
