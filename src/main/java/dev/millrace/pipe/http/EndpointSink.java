package dev.millrace.pipe.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.hash.Hashing;
import dev.millrace.json.JsonWriter;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.runtime.AssignedPartition;
import dev.millrace.pipe.runtime.PipeRecord;
import dev.millrace.pipe.runtime.PipeSink;
import dev.millrace.pipe.runtime.RecordRejectedException;
import dev.millrace.pipe.runtime.SourcePosition;
import dev.millrace.pipe.runtime.TargetUnavailableException;
import dev.millrace.pipe.runtime.TaskContext;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** Posts batches one after another, and stores the position after each response. */
public final class EndpointSink implements PipeSink {
  private static final long MAX_RETRY_AFTER_MS = 300_000;

  /**
   * The Idempotency-Key draft has 400 for a missing key and 422 for a key that had another body.
   * Neither is ever sent, so both are about the records. Its 409 says that the first attempt is
   * still in progress. Any other status is about the URL, the credentials or an outage.
   */
  private static final Set<Integer> RECORD_ERROR_STATUSES = Set.of(400, 413, 422);

  /** A request that the endpoint may have acted on, though the position has not moved. */
  private record Attempt(UUID topic, SourcePosition from, int records) {}

  private final TaskContext context;
  private final PipeDefinition.ToEndpoint endpoint;
  private final Map<Integer, Attempt> attemptByPartition = new HashMap<>();

  public EndpointSink(TaskContext context, PipeDefinition.ToEndpoint endpoint) {
    this.context = context;
    this.endpoint = endpoint;
  }

  /** A retry leaves out the records that came since, so that it has the same body and key. */
  @Override
  public int maxBatchSize(AssignedPartition partition) {
    Attempt attempt = attemptByPartition.get(partition.index());
    return attempt != null
            && attempt.topic().equals(partition.topic().id())
            && attempt.from().equals(partition.position())
        ? attempt.records()
        : endpoint.batch();
  }

  @Override
  public void write(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws Exception {
    if (!records.isEmpty()) {
      attemptByPartition.put(
          partition.index(),
          new Attempt(partition.topic().id(), partition.position(), records.size()));
      byte[] body = bodyOf(records);
      try {
        checkResponse(post(headers(keyOf(partition, records, body)), Buffer.buffer(body)));
      } catch (RecordRejectedException rejected) {
        attemptByPartition.remove(partition.index());
        throw rejected;
      }
    }
    partition.advance(next);
    attemptByPartition.remove(partition.index());
  }

  private byte[] bodyOf(List<PipeRecord> records) {
    var body = new JsonWriter(records.stream().mapToInt(PipeRecord::size).sum());
    body.beginObject().name("records").beginArray();
    for (PipeRecord record : records) {
      byte[] json = context.schemas().decode(record).json(false);
      body.embed(json, 0, json.length);
    }
    return body.endArray().endObject().toBytes();
  }

  /**
   * The same on any node for the same request, and for no other. Where the batch was read counts
   * too: a dead letter that is resent has its old body, and must not get its old answer.
   */
  private UUID keyOf(AssignedPartition partition, List<PipeRecord> records, byte[] body) {
    String origin =
        partition.tag() + " " + records.get(0).nextPosition().offset() + " " + endpoint.url().uri();
    return UUID.nameUUIDFromBytes(
        Hashing.sha256().newHasher().putString(origin, UTF_8).putBytes(body).hash().asBytes());
  }

  private MultiMap headers(UUID key) throws IOException {
    MultiMap headers =
        HttpHeaders.headers()
            .set("Content-Type", "application/json")
            .set("User-Agent", "millrace")
            .set("Millrace-Pipe", context.pipe().name())
            // A string of RFC 8941, as the draft asks.
            .set("Idempotency-Key", "\"" + key + "\"");
    endpoint.headers().forEach(headers::set);
    authorize(headers);
    // An endpoint may echo any part of the request in its response.
    context.pipe().expansions().forEach(context.status()::addSecret);
    return headers;
  }

  private void authorize(MultiMap headers) throws IOException {
    String secret = context.readSecret(endpoint.secret());
    if (endpoint.user() != null) {
      String pair = endpoint.user() + ":" + requireNonNullElse(secret, "");
      String encoded = Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
      context.status().addSecret(encoded);
      headers.set("Authorization", "Basic " + encoded);
    } else if (secret != null) {
      if (!secret.matches("[!-~]+")) {
        throw new IOException("the token must be one word of ASCII");
      }
      headers.set("Authorization", "Bearer " + secret);
    }
  }

  private EndpointClient.Response post(MultiMap headers, Buffer body)
      throws TargetUnavailableException, InterruptedException {
    Promise<EndpointClient.Response> response = Promise.promise();
    try {
      RequestOptions request = EndpointClient.resolve(endpoint.url(), headers);
      context
          .calls()
          .await(
              broker -> {
                EndpointClient.ofLoop().post(request, body, endpoint.timeoutMs(), response);
                return Future.succeededFuture();
              });
      // Waited for here, since an exchange may take longer than a call to the broker may.
      return response.future().toCompletionStage().toCompletableFuture().get();
    } catch (UnknownHostException unknown) {
      throw unavailable("cannot be reached: " + unknown.getMessage());
    } catch (ExecutionException failed) {
      Throwable cause = requireNonNullElse(failed.getCause(), failed);
      if (cause instanceof TimeoutException) {
        throw unavailable("gave no answer in " + endpoint.timeoutMs() + " ms");
      }
      throw unavailable(
          "cannot be reached: "
              + (cause instanceof ConnectException
                  ? "no connection could be made"
                  : Throwables.getRootCause(cause).toString()));
    } finally {
      response.tryFail("The pipe is being stopped");
    }
  }

  private TargetUnavailableException unavailable(String what) {
    return new TargetUnavailableException("The " + endpoint.label() + " " + what, 0);
  }

  private void checkResponse(EndpointClient.Response response)
      throws RecordRejectedException, TargetUnavailableException {
    int status = response.status();
    if (status / 100 == 2) {
      return;
    }
    String message = "The " + endpoint.label() + " answered " + status;
    if (status / 100 == 3) {
      message += ", and redirects are not followed";
    } else {
      message += status == 409 ? ", which means that it is still at work on this request" : "";
      message += response.text().isBlank() ? "" : ": " + response.text();
    }
    String retryAfter = response.retryAfter();
    if (RECORD_ERROR_STATUSES.contains(status) && retryAfter == null) {
      throw new RecordRejectedException(message);
    }
    throw new TargetUnavailableException(
        message, retryAfter == null ? 0 : Math.min(retryAfterMs(retryAfter), MAX_RETRY_AFTER_MS));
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
