package dev.millrace.client.internal.view;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.KafkaClientConfigs;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.jspecify.annotations.Nullable;

/**
 * Connects to any one of a cluster's brokers, and learns of the others from it. It keeps to a
 * broker until that fails, since each node that is asked builds a key table of its own.
 * Thread-safe.
 */
public final class Connector {
  private static final long FIRST_RETRY_MS = 50;
  private static final long MAX_RETRY_MS = 1000;

  private final ClientOptions options;
  private final List<BrokerAddress> given;

  /** The one to try next is first. */
  private final Deque<BrokerAddress> brokers;

  private @Nullable AdminClientConfig config;

  public Connector(ClientOptions options) {
    this.options = options;
    given = BrokerAddress.parseAll(options.getServers());
    brokers = new ArrayDeque<>(given);
  }

  Duration timeout() {
    return options.getTimeout();
  }

  /** The pause before the next attempt. */
  static long backoffMs(int failures) {
    return Math.min(MAX_RETRY_MS, FIRST_RETRY_MS << Math.min(failures, 10));
  }

  /** Throws what no retry can mend, and gives any other failure as unavailable. */
  static MillraceException requireRetryable(Exception failure) {
    MillraceException error =
        failure instanceof IOException
            ? new MillraceException(
                MillraceException.Code.UNAVAILABLE,
                "No broker answers: " + failure.getMessage(),
                failure)
            : ClientErrors.translate(failure);
    if (!error.isRetryable()) {
      throw error;
    }
    return error;
  }

  /** Makes one call, on a connection of its own to the first broker that can be reached. */
  public JsonObject callOnce(short api, JsonObject request) {
    for (int untried = given.size() - 1; ; untried--) {
      boolean isSent = false;
      try (BrokerConnection connection = connect(() -> false)) {
        isSent = true;
        return connection.call(api, request);
      } catch (IOException e) {
        if (isSent || untried == 0) {
          throw requireRetryable(e);
        }
      }
    }
  }

  /** For a call that is safe to repeat. It is tried until the timeout, as Kafka's own are. */
  public JsonObject call(short api, JsonObject request) {
    try (var caller = new RetryingCaller(this)) {
      return caller.call(api, request);
    }
  }

  BrokerConnection connect(BooleanSupplier isCancelled) throws IOException {
    BrokerAddress address = next();
    BrokerConnection connection = null;
    try {
      connection = new BrokerConnection(address, config(), isCancelled);
      learn(address, connection.requestBrokers());
      return connection;
    } catch (IOException | RuntimeException e) {
      if (connection != null) {
        connection.close();
      }
      putLast(address);
      throw e;
    }
  }

  /** Closes a connection that has failed. The next one goes to another broker. */
  void abandon(BrokerConnection connection) {
    connection.close();
    putLast(connection.address());
  }

  private synchronized BrokerAddress next() {
    return brokers.getFirst();
  }

  private synchronized void putLast(BrokerAddress address) {
    if (brokers.remove(address)) {
      brokers.addLast(address);
    }
  }

  private synchronized void learn(BrokerAddress reached, List<BrokerAddress> listed) {
    Set<BrokerAddress> all = new LinkedHashSet<>(List.of(reached));
    all.addAll(listed);
    all.addAll(given);
    brokers.clear();
    brokers.addAll(all);
  }

  /** Made on first use, since it may read a file. */
  private synchronized AdminClientConfig config() {
    if (config == null) {
      config = new QuietConfig(KafkaClientConfigs.admin(options));
    }
    return config;
  }

  /** Does not log all its values again, as the admin client has. */
  private static final class QuietConfig extends AdminClientConfig {
    QuietConfig(Map<String, Object> settings) {
      super(settings, false);
    }
  }
}
