package dev.millrace.kafka.quota;

import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;
import static org.apache.kafka.common.quota.ClientQuotaEntity.IP;
import static org.apache.kafka.common.quota.ClientQuotaEntity.USER;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_DEFAULT;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_EXACT;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_SPECIFIED;

import dev.millrace.broker.quota.QuotaAdmin;
import dev.millrace.broker.rpc.Futures;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.KafkaTypes;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData.ComponentData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData.EntityData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData.EntryData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData.ValueData;
import org.jspecify.annotations.Nullable;

/** DescribeClientQuotas. */
record DescribeClientQuotasApi(QuotaAdmin quotas)
    implements ApiTable.Handler<DescribeClientQuotasRequestData> {
  @Override
  public Future<DescribeClientQuotasResponseData> handle(
      RequestContext context, DescribeClientQuotasRequestData request) {
    var response = new DescribeClientQuotasResponseData().setErrorMessage(null);
    return Futures.attempt(() -> Future.succeededFuture(quotas.list(context.principal())))
        .map(all -> response.setEntries(matching(all, request)))
        .otherwise(
            failure ->
                response
                    .setErrorCode(KafkaTypes.code(failure))
                    .setErrorMessage(KafkaTypes.message(failure))
                    .setEntries(null));
  }

  private static List<EntryData> matching(
      List<ClientQuota> all, DescribeClientQuotasRequestData request) {
    Map<String, ComponentData> filter = byType(request.components());
    return all.stream()
        .map(DescribeClientQuotasApi::toEntry)
        .filter(entry -> !request.strict() || entry.entity().size() == filter.size())
        .filter(entry -> filter.values().stream().allMatch(each -> matches(entry, each)))
        .toList();
  }

  private static boolean matches(EntryData entry, ComponentData component) {
    return entry.entity().stream()
        .filter(part -> part.entityType().equals(component.entityType()))
        .anyMatch(
            part ->
                component.matchType() == MATCH_TYPE_SPECIFIED
                    || Objects.equals(part.entityName(), component.match()));
  }

  private static Map<String, ComponentData> byType(List<ComponentData> components) {
    Map<String, ComponentData> byType = new HashMap<>();
    for (ComponentData component : components) {
      String type = component.entityType();
      if (!List.of(USER, CLIENT_ID, IP).contains(type)) {
        throw new BrokerException(
            type.isEmpty() ? ErrorCode.INVALID_REQUEST : ErrorCode.UNSUPPORTED_VERSION,
            "An entity type is user, client-id or ip");
      }
      if (byType.put(type, component) != null) {
        throw invalid("The filter has the entity type " + type + " twice");
      }
      boolean isValid =
          switch (component.matchType()) {
            case MATCH_TYPE_EXACT -> component.match() != null;
            case MATCH_TYPE_DEFAULT, MATCH_TYPE_SPECIFIED -> component.match() == null;
            default -> false;
          };
      if (!isValid) {
        throw invalid("A filter matches a name (type 0), the default (1) or any (2, with no name)");
      }
    }
    if (byType.containsKey(IP) && byType.size() > 1) {
      throw invalid("The entity type ip goes with no other");
    }
    return byType;
  }

  private static EntryData toEntry(ClientQuota quota) {
    var entry = new EntryData();
    addPart(entry, USER, quota.entity().user());
    addPart(entry, CLIENT_ID, quota.entity().clientId());
    addRate(entry, QuotaApis.WRITE_RATE, quota.writeRate());
    addRate(entry, QuotaApis.READ_RATE, quota.readRate());
    return entry;
  }

  private static void addPart(EntryData entry, String type, @Nullable String part) {
    if (part != null) {
      String name = part.equals(QuotaEntity.DEFAULT) ? null : part;
      entry.entity().add(new EntityData().setEntityType(type).setEntityName(name));
    }
  }

  private static void addRate(EntryData entry, String key, long rate) {
    if (rate != ClientQuota.UNSET) {
      entry.values().add(new ValueData().setKey(key).setValue((double) rate));
    }
  }

  private static BrokerException invalid(String message) {
    return new BrokerException(ErrorCode.INVALID_REQUEST, message);
  }
}
