package dev.millrace.kafka.view;

import dev.millrace.broker.Broker;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonWriter;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Read;
import io.vertx.core.Future;

/** ProbeRead: why a read at an offset fails, since a Fetch's error has no message. */
record ProbeReadApi(Broker broker) {
  Future<byte[]> handle(ClientSession client, JsonFields request) {
    request.allow("topic", "partition", "offset");
    Principal principal = client.principal();
    int index = (int) request.require("partition").wholeNumber(0, Integer.MAX_VALUE);
    long offset = request.require("offset").wholeNumber(0, Long.MAX_VALUE);
    return broker
        .topics()
        .require(principal, request.require("topic").string())
        .map(topic -> new Read(topic.partition(index), PartitionRequest.ANY_EPOCH, offset, 1, true))
        .compose(read -> broker.reads().read(principal, read))
        .map(
            result -> {
              result.payload().release();
              return new JsonWriter().beginObject().endObject().toBytes();
            });
  }
}
