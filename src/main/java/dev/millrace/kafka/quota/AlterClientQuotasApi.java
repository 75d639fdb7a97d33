package dev.millrace.kafka.quota;

import static java.util.stream.Collectors.toSet;
import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;
import static org.apache.kafka.common.quota.ClientQuotaEntity.USER;

import dev.millrace.broker.quota.QuotaAdmin;
import dev.millrace.json.JsonValue;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.ResponseParts;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaChange;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntryData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;

/** AlterClientQuotas. Each entry is stored whole or not at all. */
record AlterClientQuotasApi(QuotaAdmin quotas)
    implements ApiTable.Handler<AlterClientQuotasRequestData> {
  @Override
  public Future<AlterClientQuotasResponseData> handle(
      RequestContext context, AlterClientQuotasRequestData request) {
    var response = new AlterClientQuotasResponseData();
    var parts = new ResponseParts();
    Set<Set<EntityData>> duplicates =
        ResponseParts.duplicates(request.entries().stream().map(AlterClientQuotasApi::partsOf));
    for (EntryData entry : request.entries()) {
      var result = new AlterClientQuotasResponseData.EntryData();
      for (EntityData part : entry.entity()) {
        result
            .entity()
            .add(
                new AlterClientQuotasResponseData.EntityData()
                    .setEntityType(part.entityType())
                    .setEntityName(part.entityName()));
      }
      response.entries().add(result);
      boolean isDuplicate = duplicates.contains(partsOf(entry));
      parts.add(
          () ->
              quotas.change(
                  context.principal(), () -> toChange(entry, isDuplicate), request.validateOnly()),
          done ->
              result
                  .setErrorCode(KafkaTypes.code(done.cause()))
                  .setErrorMessage(KafkaTypes.message(done.cause())));
    }
    return parts.whenComplete(response);
  }

  private static Set<EntityData> partsOf(EntryData entry) {
    return entry.entity().stream().collect(toSet());
  }

  private static QuotaChange toChange(EntryData entry, boolean isDuplicate) {
    if (isDuplicate) {
      throw invalid("The request names this entity more than once");
    }
    QuotaEntity entity = toEntity(entry.entity());
    Map<String, Long> rates = new HashMap<>();
    for (OpData op : entry.ops()) {
      // Any key may be removed, as in Kafka, where one that is not set is no error.
      if (rates.put(op.key(), op.remove() ? ClientQuota.UNSET : rateOf(op)) != null) {
        throw invalid("The request has the key " + JsonValue.quote(op.key()) + " twice");
      }
    }
    return new QuotaChange(entity, rates.get(QuotaApis.WRITE_RATE), rates.get(QuotaApis.READ_RATE));
  }

  private static QuotaEntity toEntity(List<EntityData> parts) {
    Map<String, String> names = new HashMap<>();
    for (EntityData part : parts) {
      String type = part.entityType();
      if (!type.equals(USER) && !type.equals(CLIENT_ID)) {
        throw invalid(
            "Millrace enforces quotas for a user or a client-id, and none for "
                + JsonValue.quote(type)
                + "; connections.max-per-address limits an address");
      }
      String name =
          part.entityName() == null ? QuotaEntity.DEFAULT : QuotaEntity.named(part.entityName());
      if (names.put(type, name) != null) {
        throw invalid("The entity has the type " + type + " twice");
      }
    }
    return new QuotaEntity(names.get(USER), names.get(CLIENT_ID));
  }

  private static long rateOf(OpData op) {
    if (!op.key().equals(QuotaApis.WRITE_RATE) && !op.key().equals(QuotaApis.READ_RATE)) {
      throw invalid(
          "Millrace does not enforce %s, so it is not stored; it enforces %s and %s"
              .formatted(JsonValue.quote(op.key()), QuotaApis.WRITE_RATE, QuotaApis.READ_RATE));
    }
    double rate = op.value();
    if (rate < 1 || rate > (double) Long.MAX_VALUE || rate != Math.rint(rate)) {
      throw invalid(op.key() + " is a whole number of bytes a second, from 1 up, not " + rate);
    }
    return (long) rate;
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
