package dev.millrace.kafka.view;

import com.google.common.base.Suppliers;
import dev.millrace.broker.Broker;
import dev.millrace.filter.InvalidExpressionException;
import dev.millrace.json.JsonFields;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.JsonApi;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.stream.SharedStreamState;
import dev.millrace.stream.SubscriptionManager;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Registers this package's handlers. */
public final class ViewApis {
  private record Handlers(GetKeyApi keys, ReadViewApi views, ProbeReadApi probes) {}

  private interface Call {
    Future<byte[]> handle(Handlers handlers, ClientSession client, JsonFields request);
  }

  private final ApiTable table;

  /** Made by the first call, since most loops never get one. */
  private final Supplier<Future<Handlers>> handlers;

  private ViewApis(ApiTable table, Supplier<Future<Handlers>> handlers) {
    this.table = table;
    this.handlers = handlers;
  }

  /** The new broker must reach other nodes, since any node serves every key. */
  public static void addTo(ApiTable table, Supplier<Broker> newBroker, SharedStreamState streams) {
    var apis = new ViewApis(table, Suppliers.memoize(() -> start(newBroker.get(), streams)));
    apis.add(ApiType.GET_KEY, (all, client, request) -> all.keys().handle(client, request));
    apis.add(ApiType.OPEN_VIEW, (all, client, request) -> all.views().open(client, request));
    apis.add(ApiType.FETCH_VIEW, (all, client, request) -> all.views().fetch(client, request));
    apis.add(ApiType.PROBE_READ, (all, client, request) -> all.probes().handle(client, request));
  }

  private static Future<Handlers> start(Broker broker, SharedStreamState streams) {
    return broker
        .open()
        .map(unused -> new SubscriptionManager(broker, streams))
        .map(
            manager ->
                new Handlers(
                    new GetKeyApi(broker, manager),
                    new ReadViewApi(broker, manager),
                    new ProbeReadApi(broker)));
  }

  private void add(ApiType api, Call call) {
    JsonApi handler =
        (context, request) ->
            handlers
                .get()
                .compose(all -> call.handle(all, context.client(), request))
                .recover(failure -> Future.failedFuture(translate(failure)));
    table.addRaw(api, handler);
  }

  private static Throwable translate(Throwable failure) {
    return failure instanceof InvalidExpressionException
        ? new BrokerException(ErrorCode.INVALID_REQUEST, String.valueOf(failure.getMessage()))
        : failure;
  }
}
