package dev.millrace.kafka.schema;

import com.google.common.base.Suppliers;
import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;

/** Registers this package's handlers. */
public final class SchemaApis {
  private SchemaApis() {}

  /** The new broker must reach other nodes. The first call makes it, as most loops get none. */
  public static void addTo(ApiTable table, Supplier<Broker> newBroker) {
    Supplier<Future<Broker>> opened =
        Suppliers.memoize(
            () -> {
              Broker broker = newBroker.get();
              return broker.open().map(broker);
            });
    for (ApiType api :
        List.of(
            ApiType.DECODE_PAYLOADS,
            ApiType.ENCODE_RECORDS,
            ApiType.LIST_SUBJECTS,
            ApiType.GET_SCHEMA,
            ApiType.CHECK_SCHEMA,
            ApiType.REGISTER_SCHEMA,
            ApiType.DELETE_SCHEMA,
            ApiType.CONFIGURE_SUBJECT)) {
      JsonApi handler =
          (context, request) ->
              opened
                  .get()
                  .compose(broker -> respond(api, broker, context.principal(), request))
                  .map(JsonWriter::toBytes);
      table.addRaw(api, handler);
    }
  }

  private static Future<JsonWriter> respond(
      ApiType api, Broker broker, Principal principal, JsonFields request) {
    var payloads = new PayloadApis(broker, principal, request);
    var subjects = new SubjectApis(broker.schemas(), principal, request);
    return switch (api) {
      case DECODE_PAYLOADS -> payloads.decode();
      case ENCODE_RECORDS -> payloads.encode();
      case LIST_SUBJECTS -> subjects.list();
      case GET_SCHEMA -> subjects.get();
      case CHECK_SCHEMA -> subjects.check();
      case REGISTER_SCHEMA -> subjects.register();
      case DELETE_SCHEMA -> subjects.delete();
      case CONFIGURE_SUBJECT -> subjects.configure();
      default -> throw new IllegalArgumentException(api.name());
    };
  }
}
