package dev.millrace.pipe.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.TargetUnavailableException;
import dev.millrace.pipe.runtime.TaskContext;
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

/** Posts batches one after another, and stores the position after each response. */
public final class EndpointSink implements PipeSink {
  private static final int MAX_RESPONSE_BYTES = 32 << 10;
  private static final long MAX_RETRY_AFTER_MS = 300_000;

  /** Any other status is about the URL, the credentials or an outage, whatever the records. */
  private static final Set<Integer> RECORD_ERROR_STATUSES = Set.of(400, 409, 413, 422);

  /** Made on first use. A redirect could lead anywhere, and take the credentials along. */
  private static final class ClientHolder {
    static final HttpClient CLIENT =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(Duration.ofSeconds(10))
            .build();
  }

  private final TaskContext context;
  private final PipeDefinition.ToEndpoint endpoint;

  public EndpointSink(TaskContext context, PipeDefinition.ToEndpoint endpoint) {
    this.context = context;
    this.endpoint = endpoint;
  }

  @Override
  public int maxBatchSize() {
    return endpoint.batch();
  }

  @Override
  public void write(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws Exception {
    if (!records.isEmpty()) {
      post(request(partition, records));
    }
    partition.advance(next);
  }

  private HttpRequest request(AssignedPartition partition, List<PipeRecord> records)
      throws IOException {
    var body = new JsonWriter(records.stream().mapToInt(PipeRecord::size).sum());
    body.beginObject().name("records").beginArray();
    for (PipeRecord record : records) {
      byte[] json = RecordJson.write(record.partition(), record.offset(), record.message(), false);
      body.embed(json, 0, json.length);
    }
    String range =
        records.get(0).nextPosition().offset()
            - 1
            + "-"
            + (records.get(records.size() - 1).nextPosition().offset() - 1);
    HttpRequest.Builder request =
        HttpRequest.newBuilder(endpoint.url())
            .POST(HttpRequest.BodyPublishers.ofByteArray(body.endArray().endObject().toBytes()))
            .header("Content-Type", "application/json")
            .header("User-Agent", "millrace")
            .header("Millrace-Pipe", context.pipe().name())
            .header("Idempotency-Key", partition.tag() + "-" + range);
    endpoint.headers().forEach(request::setHeader);
    authorize(request);
    // An endpoint may echo any part of the request in its response.
    context.pipe().expansions().forEach(context.status()::addSecret);
    return request.build();
  }

  private void authorize(HttpRequest.Builder request) throws IOException {
    String secret = context.readSecret(endpoint.secret());
    if (endpoint.user() != null) {
      String pair = endpoint.user() + ":" + requireNonNullElse(secret, "");
      String encoded = Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
      context.status().addSecret(encoded);
      request.setHeader("Authorization", "Basic " + encoded);
    } else if (secret != null) {
      if (!secret.matches("[!-~]+")) {
        throw new IOException("the token must be one word of ASCII");
      }
      request.setHeader("Authorization", "Bearer " + secret);
    }
  }

  private void post(HttpRequest request)
      throws RecordRejectedException, TargetUnavailableException, InterruptedException {
    var responseBody = new ByteArrayOutputStream();
    var exchange =
        ClientHolder.CLIENT.sendAsync(
            request,
            HttpResponse.BodyHandlers.ofByteArrayConsumer(
                part -> {
                  if (responseBody.size() <= MAX_RESPONSE_BYTES) {
                    part.ifPresent(responseBody::writeBytes);
                  }
                }));
    try {
      checkResponse(exchange.get(endpoint.timeoutMs(), TimeUnit.MILLISECONDS), responseBody);
    } catch (TimeoutException timeout) {
      throw new TargetUnavailableException(
          "The %s gave no answer in %d ms".formatted(endpoint.label(), endpoint.timeoutMs()), 0);
    } catch (ExecutionException failed) {
      Throwable cause = requireNonNullElse(failed.getCause(), failed);
      String reason =
          cause instanceof ConnectException ? "no connection could be made" : cause.toString();
      throw new TargetUnavailableException(
          "The " + endpoint.label() + " cannot be reached: " + reason, 0);
    } finally {
      exchange.cancel(true);
    }
  }

  private void checkResponse(HttpResponse<?> response, ByteArrayOutputStream responseBody)
      throws RecordRejectedException, TargetUnavailableException {
    int status = response.statusCode();
    if (status / 100 == 2) {
      return;
    }
    // A truncated response could end in part of a secret, which would not be redacted.
    String text = responseBody.size() > MAX_RESPONSE_BYTES ? "" : responseBody.toString(UTF_8);
    String message =
        "The "
            + endpoint.label()
            + " answered "
            + status
            + (status / 100 == 3
                ? ", and redirects are not followed"
                : text.isBlank() ? "" : ": " + text);
    Optional<String> retryAfter = response.headers().firstValue("Retry-After");
    if (RECORD_ERROR_STATUSES.contains(status) && retryAfter.isEmpty()) {
      throw new RecordRejectedException(message);
    }
    long retryAfterMs = retryAfter.map(EndpointSink::retryAfterMs).orElse(0L);
    throw new TargetUnavailableException(message, Math.min(retryAfterMs, MAX_RETRY_AFTER_MS));
  }

  private static long retryAfterMs(String retryAfter) {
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
