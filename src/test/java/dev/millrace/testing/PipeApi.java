package dev.millrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/** One node's routes for pipes and records. JSON is written with single quotes, and ` for one. */
@SuppressWarnings("AnnotateFormatMethod")
public final class PipeApi {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final AtomicInteger NAMES = new AtomicInteger();

  public record Reply(int status, String text) {
    public JsonNode json(int expected) {
      assertThat(status).as(text).isEqualTo(expected);
      return parse(text);
    }

    public String refusal(int expected) {
      return json(expected).get("message").asText();
    }
  }

  private final int port;
  private final String token;

  public PipeApi(int port) {
    this(port, null);
  }

  public PipeApi(int port, String token) {
    this.port = port;
    this.token = token;
  }

  public static String newName() {
    return "n" + NAMES.incrementAndGet();
  }

  public static String quoted(String json) {
    return json.replace('\'', '"').replace('`', '\'');
  }

  public static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void eventually(Runnable assertion) {
    await()
        .atMost(Duration.ofSeconds(60))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .untilAsserted(assertion::run);
  }

  public Reply call(String method, String path, String body) {
    var request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .header("Content-Type", "application/json")
            .timeout(Duration.ofSeconds(60))
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(quoted(body)));
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    try {
      var response = CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
      return new Reply(response.statusCode(), response.body());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  public Reply declare(String name, String fields, Object... arguments) {
    return call("POST", "/v1/pipes", "{'name':'" + name + "'," + fields.formatted(arguments) + "}");
  }

  /** Makes a pipe with a new name, which it answers with. */
  public String create(String fields, Object... arguments) {
    String name = newName();
    declare(name, fields, arguments).json(201);
    return name;
  }

  public JsonNode describe(String pipe) {
    return call("GET", "/v1/pipes/" + pipe, null).json(200);
  }

  public JsonNode steer(String pipe, String action) {
    return call("POST", "/v1/pipes/" + pipe + "/" + action, "{}").json(200);
  }

  public void delete(String pipe) {
    assertThat(call("DELETE", "/v1/pipes/" + pipe, null).status()).isEqualTo(204);
  }

  /** Waits until the field has this text, and answers with the pipe as it was then. */
  public JsonNode awaitField(String pipe, String field, Object expected) {
    var last = new AtomicReference<JsonNode>();
    eventually(
        () -> {
          last.set(describe(pipe));
          assertThat(last.get().get(field).asText())
              .as("%s", last.get())
              .isEqualTo(expected.toString());
        });
    return last.get();
  }

  public String awaitError(String pipe, String state) {
    return awaitField(pipe, "state", state).at("/lastError/message").asText();
  }

  public void awaitCaughtUp(String pipe) {
    awaitField(pipe, "lag", 0);
  }

  /** Creates a topic with a new name. */
  public String topic(int partitions) {
    String name = newName();
    call("POST", "/v1/topics", "{'name':'%s','partitions':%d}".formatted(name, partitions))
        .json(201);
    return name;
  }

  public void produce(String topic, String... records) {
    call(
            "POST",
            "/v1/topics/" + topic + "/records",
            "{'records':[" + String.join(",", records) + "]}")
        .json(200);
  }

  /** Records with the keys and the values {@code {"n":N}} from {@code from} up to {@code to}. */
  public void produceNumbers(String topic, int from, int to) {
    produce(
        topic,
        IntStream.range(from, to)
            .mapToObj(n -> "{'key':'%d','value':{'n':%d}}".formatted(n, n))
            .toArray(String[]::new));
  }

  /** All that is committed, with every payload as text. Empty if there is no such topic. */
  public List<JsonNode> records(String topic) {
    List<JsonNode> records = new ArrayList<>();
    String offsets = "{}";
    while (true) {
      Reply reply =
          call(
              "GET",
              "/v1/topics/"
                  + topic
                  + "/records?limit=1000&raw=true&offsets="
                  + java.net.URLEncoder.encode(offsets, UTF_8),
              null);
      if (reply.status() == 404) {
        return records;
      }
      JsonNode page = reply.json(200);
      page.get("records").forEach(records::add);
      if (page.get("offsets").toString().equals(offsets)) {
        return records;
      }
      offsets = page.get("offsets").toString();
    }
  }

  public List<String> values(String topic) {
    return records(topic).stream().map(record -> record.path("text").asText(null)).toList();
  }

  public List<Integer> numbers(String topic) {
    return values(topic).stream().map(value -> parse(value).get("n").asInt()).toList();
  }

  public static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }
}
