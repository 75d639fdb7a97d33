package dev.millrace.pipe.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.pipe.define.Definition;
import dev.millrace.pipe.run.Item;
import dev.millrace.pipe.run.Job;
import dev.millrace.pipe.run.Lane;
import dev.millrace.pipe.run.Position;
import dev.millrace.pipe.run.Rejected;
import dev.millrace.pipe.run.Sink;
import dev.millrace.pipe.run.Unavailable;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Posts batches one after another, and stores the position after each answer. */
public final class EndpointSink implements Sink {
  private static final int MOST_ANSWER_BYTES = 32 << 10;
  private static final long LONGEST_WAIT_MS = 300_000;

  /** Any other failure is about the URL, the credentials or the moment, whatever the records. */
  private static final Set<Integer> ABOUT_RECORDS = Set.of(400, 409, 413, 422);

  /** Made on first use. A redirect could lead anywhere, and take the credentials along. */
  private static final class Shared {
    static final HttpClient CLIENT =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(Duration.ofSeconds(10))
            .build();
  }

  private final Job job;
  private final Definition.ToEndpoint endpoint;

  public EndpointSink(Job job, Definition.ToEndpoint endpoint) {
    this.job = job;
    this.endpoint = endpoint;
  }

  @Override
  public int batch() {
    return endpoint.batch();
  }

  @Override
  public void write(Lane lane, List<Item> items, Position next) throws Exception {
    if (!items.isEmpty()) {
      post(request(lane, items));
    }
    lane.advance(next);
  }

  private HttpRequest request(Lane lane, List<Item> items) throws IOException {
    var body = new JsonWriter(items.stream().mapToInt(Item::size).sum());
    body.beginObject().name("records").beginArray();
    for (Item item : items) {
      byte[] record = RecordJson.write(item.partition(), item.offset(), item.message(), false);
      body.embed(record, 0, record.length);
    }
    String range =
        items.get(0).after().offset()
            - 1
            + "-"
            + (items.get(items.size() - 1).after().offset() - 1);
    HttpRequest.Builder request =
        HttpRequest.newBuilder(endpoint.url())
            .POST(HttpRequest.BodyPublishers.ofByteArray(body.endArray().endObject().toBytes()))
            .header("Content-Type", "application/json")
            .header("User-Agent", "millrace")
            .header("Millrace-Pipe", job.pipe().name())
            .header("Idempotency-Key", lane.tag() + "-" + range);
    endpoint.headers().forEach(request::setHeader);
    authorize(request);
    // An endpoint may repeat any part of the request in its answer.
    job.pipe().expansions().forEach(job.vitals()::hide);
    return request.build();
  }

  private void authorize(HttpRequest.Builder request) throws IOException {
    String secret = job.reveal(endpoint.secret());
    if (endpoint.user() != null) {
      String pair = endpoint.user() + ":" + requireNonNullElse(secret, "");
      String encoded = Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
      job.vitals().hide(encoded);
      request.setHeader("Authorization", "Basic " + encoded);
    } else if (secret != null) {
      if (!secret.matches("[!-~]+")) {
        throw new IOException("the token must be one word of ASCII");
      }
      request.setHeader("Authorization", "Bearer " + secret);
    }
  }

  private void post(HttpRequest request) throws Rejected, Unavailable, InterruptedException {
    var answer = new ByteArrayOutputStream();
    var exchange =
        Shared.CLIENT.sendAsync(
            request,
            HttpResponse.BodyHandlers.ofByteArrayConsumer(
                part -> {
                  if (answer.size() <= MOST_ANSWER_BYTES) {
                    part.ifPresent(answer::writeBytes);
                  }
                }));
    try {
      judge(exchange.get(endpoint.timeoutMs(), TimeUnit.MILLISECONDS), answer);
    } catch (TimeoutException late) {
      throw new Unavailable(
          "The %s gave no answer in %d ms".formatted(endpoint.label(), endpoint.timeoutMs()), 0);
    } catch (ExecutionException failed) {
      Throwable cause = requireNonNullElse(failed.getCause(), failed);
      String why =
          cause instanceof ConnectException ? "no connection could be made" : cause.toString();
      throw new Unavailable("The " + endpoint.label() + " cannot be reached: " + why, 0);
    } finally {
      exchange.cancel(true);
    }
  }

  private void judge(HttpResponse<?> response, ByteArrayOutputStream answer)
      throws Rejected, Unavailable {
    int status = response.statusCode();
    if (status / 100 == 2) {
      return;
    }
    // Part of an answer could end in part of a secret, which would not be recognized.
    String text = answer.size() > MOST_ANSWER_BYTES ? "" : answer.toString(UTF_8);
    String said =
        "The "
            + endpoint.label()
            + " answered "
            + status
            + (status / 100 == 3
                ? ", and redirects are not followed"
                : text.isBlank() ? "" : ": " + text);
    Optional<String> retryAfter = response.headers().firstValue("Retry-After");
    if (ABOUT_RECORDS.contains(status) && retryAfter.isEmpty()) {
      throw new Rejected(said);
    }
    long waitMs = retryAfter.map(EndpointSink::waitMs).orElse(0L);
    throw new Unavailable(said, Math.min(waitMs, LONGEST_WAIT_MS));
  }

  private static long waitMs(String retryAfter) {
    try {
      return retryAfter.matches("\\d{1,9}")
          ? Long.parseLong(retryAfter) * 1000
          : ZonedDateTime.parse(retryAfter, DateTimeFormatter.RFC_1123_DATE_TIME)
                  .toInstant()
                  .toEpochMilli()
              - System.currentTimeMillis();
    } catch (DateTimeException unreadable) {
      return 0;
    }
  }
}
