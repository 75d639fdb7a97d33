package dev.millrace.drill;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Writes over a WebSocket, and repeats a write under its key for as long as it is unavailable. */
final class WebWriter extends BackgroundClient {
  private final RestClient node;
  private final String name;
  private volatile boolean sawUnavailable;

  WebWriter(RestClient node, String name) {
    this.node = node;
    this.name = name;
  }

  boolean sawUnavailable() {
    return sawUnavailable;
  }

  @Override
  void work() throws InterruptedException {
    BlockingQueue<JsonNode> responses = new LinkedBlockingQueue<>();
    try (var socket = new DrillWebSocket(node, responses::add)) {
      for (int number = 0; !isStopping(); number++) {
        String text = name + "-" + number;
        String fields =
            "'topic':'%s','idempotencyKey':'%s','records':[{'partition':%d,'text':'%s'}]"
                .formatted(TOPIC, text, number % PARTITIONS, text);
        JsonNode response;
        do {
          Thread.sleep(2 * PACE_MS);
          socket.send("produce", fields);
          response = responses.poll(30, SECONDS);
          assertThat(response).as("an answer to " + text).isNotNull();
        } while (isUnavailable(response));
        acknowledged.add(StoredRecord.of(response.at("/results/0"), text));
      }
    }
  }

  private boolean isUnavailable(JsonNode response) {
    if (response.has("results")) {
      return false;
    }
    assertThat(response.path("code").asText()).as(response::toString).isEqualTo("unavailable");
    sawUnavailable = true;
    return true;
  }
}
