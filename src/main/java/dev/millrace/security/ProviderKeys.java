package dev.millrace.security;

import dev.millrace.bus.Loop;
import dev.millrace.config.TextDecoder;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.StartupException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLConnection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An identity provider's keys, from a file or a URL. They are reloaded when they are old, or when
 * none of them verifies a token. While reloading fails, the last keys stay in use. Thread-safe.
 */
final class ProviderKeys {
  static final long MAX_AGE_MS = 300_000;

  /** Keeps forged tokens from making this node flood the provider. */
  static final long MIN_REFRESH_INTERVAL_MS = 5000;

  private static final Logger LOG = LoggerFactory.getLogger(ProviderKeys.class);
  private static final int TIMEOUT_MS = 5000;
  private static final int MAX_BYTES = 1 << 20;

  private final String setting;
  private final URI source;
  private CompletableFuture<Optional<JwtKeySet>> latest =
      CompletableFuture.completedFuture(Optional.empty());
  private @Nullable Long lastAttemptMs;
  private boolean refreshIsForUnknownKey;
  private volatile Optional<JwtKeySet> cached = Optional.empty();
  private volatile boolean isFailing;

  ProviderKeys(String setting, URI source) {
    this.setting = setting;
    this.source = source;
  }

  /** Blocks, and throws a {@link StartupException} if there are no keys. */
  void readNow() {
    try {
      cached = Optional.of(read());
    } catch (IOException e) {
      throw new StartupException(errorMessage(e), e);
    }
  }

  /** The token's claims, or empty unless one of the provider's keys has signed it. */
  Future<Optional<JsonObject>> verify(Loop loop, String token) {
    return verify(loop, token, false)
        .compose(
            claims ->
                claims.isPresent() ? Future.succeededFuture(claims) : verify(loop, token, true));
  }

  private Future<Optional<JsonObject>> verify(Loop loop, String token, boolean unknownKey) {
    Promise<Optional<JwtKeySet>> keys = Promise.promise();
    var unused =
        get(loop.monotonicMs(), unknownKey)
            .thenAccept(set -> loop.execute(() -> keys.complete(set)));
    return keys.future()
        .compose(
            set ->
                set.isPresent()
                    ? set.get().verifyOnWorker(loop, token)
                    : Future.failedFuture(
                        new BrokerException(
                            ErrorCode.REQUEST_TIMED_OUT,
                            "The identity provider's keys cannot be fetched")));
  }

  /** The keys, or empty if none could ever be read. The future never fails. */
  synchronized CompletableFuture<Optional<JwtKeySet>> get(long monotonicMs, boolean unknownKey) {
    long maxAgeMs = unknownKey || isFailing ? MIN_REFRESH_INTERVAL_MS : MAX_AGE_MS;
    if (latest.isDone() && (lastAttemptMs == null || monotonicMs - lastAttemptMs >= maxAgeMs)) {
      lastAttemptMs = monotonicMs;
      refreshIsForUnknownKey = !isFailing && maxAgeMs == MIN_REFRESH_INTERVAL_MS;
      latest = CompletableFuture.supplyAsync(this::refresh, ProviderKeys::onOwnThread);
    }
    // A token that the cached keys may verify waits neither for a provider that is down, nor for a
    // reload that another token's unknown key caused.
    boolean waits = unknownKey || cached.isEmpty() || !(isFailing || refreshIsForUnknownKey);
    return waits ? latest : CompletableFuture.completedFuture(cached);
  }

  private Optional<JwtKeySet> refresh() {
    try {
      cached = Optional.of(read());
      isFailing = false;
    } catch (IOException | RuntimeException e) {
      if (!isFailing) {
        LOG.warn("{}", errorMessage(e));
      }
      isFailing = true;
    }
    return cached;
  }

  private JwtKeySet read() throws IOException {
    URLConnection connection = source.toURL().openConnection();
    connection.setConnectTimeout(TIMEOUT_MS);
    connection.setReadTimeout(TIMEOUT_MS);
    if (connection instanceof HttpURLConnection http) {
      http.setInstanceFollowRedirects(false);
      int status = http.getResponseCode();
      if (status != HttpURLConnection.HTTP_OK) {
        http.disconnect();
        throw new IOException("the answer has status " + status);
      }
    }
    long deadlineNanos = System.nanoTime() + TIMEOUT_MS * 1_000_000L;
    try (InputStream in = connection.getInputStream()) {
      var bytes = new ByteArrayOutputStream();
      byte[] part = new byte[8192];
      for (int count = in.read(part); count >= 0; count = in.read(part)) {
        bytes.write(part, 0, count);
        if (bytes.size() > MAX_BYTES || System.nanoTime() - deadlineNanos > 0) {
          throw new IOException("it is over 1 MiB, or comes too slowly");
        }
      }
      return JwtKeySet.parse(TextDecoder.decode(bytes.toByteArray()));
    }
  }

  private String errorMessage(Exception error) {
    return "The keys at " + setting + " cannot be read: " + error.getMessage();
  }

  /** Keeps pooled threads from blocking on another party's server. */
  private static void onOwnThread(Runnable job) {
    var thread = new Thread(job, "millrace-keys");
    thread.setDaemon(true);
    thread.start();
  }
}
