package dev.millrace.broker.schema;

import com.google.common.net.UrlEscapers;
import dev.millrace.bus.Loop;
import dev.millrace.config.RegistryLogin;
import dev.millrace.json.JsonValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.RequestOptions;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks another schema registry. Only its own "not found" is taken for that: any other failure, a
 * refused login too, is retriable, so that readers wait and skip nothing. Use on one loop.
 */
final class RegistryHttpClient {
  private static final Logger LOG = LoggerFactory.getLogger(RegistryHttpClient.class);
  private static final long TIMEOUT_MS = 5000;
  private static final int MAX_ANSWER_BYTES = 8 << 20;

  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  private record Answer(int status, byte[] body) {}

  private final Loop loop;
  private final RegistryLogin login;
  private @Nullable HttpClient client;
  private boolean isFailing;

  RegistryHttpClient(Loop loop, RegistryLogin login) {
    this.loop = loop;
    this.login = login;
  }

  /** Empty if the registry has no such thing. The reader runs on a worker. */
  <T> Future<Optional<T>> get(Function<JsonValue, T> reader, String query, String... path) {
    String url =
        Stream.of(path)
            .map(UrlEscapers.urlPathSegmentEscaper()::escape)
            .collect(
                Collectors.joining("/", login.url().toString().replaceFirst("/*$", "/"), query));
    return send(url)
        .compose(answer -> loop.computeWorkers().run(() -> read(answer, reader)))
        .onSuccess(unused -> isFailing = false)
        .recover(failure -> Future.failedFuture(unavailable(failure)));
  }

  private Future<Answer> send(String url) {
    if (client == null) {
      client = Vertx.currentContext().owner().createHttpClient();
    }
    var options = new RequestOptions().setAbsoluteURI(url).setFollowRedirects(false);
    login
        .authorization()
        .ifPresent(header -> options.putHeader(HttpHeaders.AUTHORIZATION, header.reveal()));
    Promise<Answer> answer = Promise.promise();
    long timer =
        loop.after(TIMEOUT_MS, () -> answer.tryFail("no answer came in " + TIMEOUT_MS + " ms"));
    client
        .request(options.setConnectTimeout(TIMEOUT_MS))
        .onComplete(request -> exchange(request, answer), answer::tryFail);
    return answer.future().andThen(unused -> loop.cancel(timer));
  }

  private static void exchange(HttpClientRequest request, Promise<Answer> answer) {
    request.exceptionHandler(answer::tryFail);
    answer.future().onFailure(unused -> request.connection().close());
    Buffer body = Buffer.buffer();
    request
        .send()
        .compose(
            response ->
                response
                    .exceptionHandler(answer::tryFail)
                    .handler(
                        part -> {
                          if (body.appendBuffer(part).length() > MAX_ANSWER_BYTES) {
                            answer.tryFail("its answer is too large");
                          }
                        })
                    .end()
                    .map(unused -> new Answer(response.statusCode(), body.getBytes())))
        .onComplete(answer::tryComplete, answer::tryFail);
  }

  /** A proxy's 404, or that of a wrong path, has no such code. */
  private static <T> Optional<T> read(Answer answer, Function<JsonValue, T> reader) {
    if (answer.status() == 200) {
      return Optional.of(reader.apply(JsonValue.parse(answer.body(), "its answer")));
    }
    boolean isNotFound =
        answer.status() == 404
            && JsonValue.isValid(answer.body())
            && JsonValue.parse(answer.body(), "its answer")
                .fields()
                .find("error_code")
                .filter(code -> code.scalarText().matches("4040[1-3]"))
                .isPresent();
    if (!isNotFound) {
      throw new BrokerException(
          ErrorCode.INVALID_REQUEST, "it answers with the status " + answer.status());
    }
    return Optional.empty();
  }

  private BrokerException unavailable(Throwable failure) {
    String message = "The registry at schemas.url cannot be asked: " + failure.getMessage();
    if (!isFailing) {
      LOG.warn("{}", message);
    }
    isFailing = true;
    return new BrokerException(ErrorCode.COORDINATOR_NOT_AVAILABLE, message);
  }
}
