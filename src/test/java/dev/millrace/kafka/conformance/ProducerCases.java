package dev.millrace.kafka.conformance;

import static dev.millrace.testing.Batches.fromProducer;
import static dev.millrace.testing.RawClient.until;

import dev.millrace.testing.Batches;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.RawClient.Named;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;

/** Idempotent producers: retries, gaps, new epochs, wrapping counters and forgotten state. */
final class ProducerCases extends Cases {
  private static final int MAX = Integer.MAX_VALUE;

  /** Steps are {@code EPOCH:SEQUENCE}, with {@code xCOUNT} for several records, or a word. */
  ProducerCases() {
    List.of(
            "0:0 0:1 0:1 0:0 0:3 0:2",
            "0:0x3 0:0x2 0:1x2 0:3",
            "0:0 0:1 0:2 0:3 0:4 0:5 0:0 0:1",
            "0:5 0:6 0:0",
            "3:5",
            "plain 0:5 0:6 0:5",
            "plain 3:5 describe",
            "plain delete 0:5",
            "0:0 1:0 0:1 0:0 1:1 describe",
            "0:0 1:1 1:0",
            "0:0 32767:0 0:0",
            "0:0 -1:1",
            "0:0 0:-1",
            "0:0 0:1 delete 0:2",
            "0:0 0:1 delete 0:1",
            "0:0 0:1 delete 0:7",
            "1:0 delete 0:0",
            "0:0 0:1 delete describe",
            "0:0 0:1 expire 0:2",
            "0:0 0:1 expire 0:7",
            "0:0 0:1 recreate 0:2 0:0",
            "0:0 0:1 recreate 0:0",
            "plain 0:" + MAX + " 0:0 0:" + MAX + " 0:1 describe",
            "plain 0:" + (MAX - 1) + "x4 0:" + (MAX - 1) + "x4 0:0 0:2 describe")
        .forEach(steps -> add(steps, client -> play(client, steps)));
    init("a new id", new InitProducerIdRequestData());
    init(
        "an old id and epoch",
        new InitProducerIdRequestData().setProducerId(0).setProducerEpoch((short) 5));
    init("an id without an epoch", new InitProducerIdRequestData().setProducerId(5));
    add("describe an unknown topic", client -> describe(client, MISSING, 0));
    add("describe an unknown partition", client -> describe(client, client.topic(1), 1));
  }

  private void init(String name, InitProducerIdRequestData request) {
    add(
        "init with " + name,
        client -> {
          client.producerId();
          var response =
              client
                  .wire()
                  .call(InitProducerIdResponseData.class, request.setTransactionalId(null));
          return "%s, id %d, epoch %d"
              .formatted(
                  error(response.errorCode()),
                  Long.signum(response.producerId()),
                  response.producerEpoch());
        });
  }

  private static List<String> play(RawClient client, String steps) {
    Named topic = client.topic(1);
    long id = client.producerId();
    List<String> responses = new ArrayList<>();
    for (String step : steps.split(" ", -1)) {
      switch (step) {
        case "plain" -> client.store(topic, 0, Batches.of("plain"));
        case "delete" -> client.deleteRecords(topic, 0, -1);
        case "expire" -> expire(client, topic);
        case "describe" -> responses.add(describe(client, topic, 0));
        case "recreate" -> {
          client.delete(topic);
          topic = client.create(topic.name(), 1);
        }
        default -> responses.add(ProduceCases.show(client.produce(topic, 0, batch(id, step))));
      }
    }
    return responses;
  }

  private static byte[] batch(long id, String step) {
    int[] numbers =
        Arrays.stream((step + "x1").split("[:x]")).mapToInt(Integer::parseInt).toArray();
    String[] values = Collections.nCopies(numbers[2], "v").toArray(String[]::new);
    return fromProducer(id, numbers[0], numbers[1], values);
  }

  private static void expire(RawClient client, Named topic) {
    SettingCases.alter(client, topic.name(), SettingCases.change(0, "retention.ms", "1"));
    until(() -> client.offsetAt(topic, 0, -2).offset() == client.offsetAt(topic, 0, -1).offset());
  }

  private static String describe(RawClient client, Named topic, int partition) {
    var asked = new DescribeProducersRequestData.TopicRequest().setName(topic.name());
    var request = new DescribeProducersRequestData();
    request.topics().add(asked.setPartitionIndexes(List.of(partition)));
    var response = client.wire().call(DescribeProducersResponseData.class, request);
    var result = response.topics().iterator().next().partitions().get(0);
    return error(result.errorCode())
        + each(result.activeProducers(), p -> p.producerEpoch() + ":" + p.lastSequence());
  }
}
