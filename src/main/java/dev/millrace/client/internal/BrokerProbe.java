package dev.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.BrokerAddress;
import dev.millrace.client.internal.common.ClientCertificate;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.client.internal.common.TrustedCertificates;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/**
 * Finds out quickly whether a broker can be reached, and if not, why. Kafka's clients retry every
 * such failure in silence, and in the end report only that their time ran out.
 */
public final class BrokerProbe {
  private static final int MAX_ROUND_TRIPS = 5;
  private static final Executor OWN_THREADS = task -> DaemonThreads.start("millrace-probe", task);

  private final ClientOptions options;
  private final int timeoutMs;
  private final @Nullable SSLContext tls;

  private BrokerProbe(ClientOptions options, int timeoutMs) {
    this.options = options;
    this.timeoutMs = timeoutMs;
    tls =
        options.isTls()
            ? TrustedCertificates.contextOf(
                options.getTrustedCertificates(), ClientCertificate.of(options).orElse(null))
            : null;
  }

  /** Blocks until one of the servers answers, or throws a {@link MillraceException}. */
  public static void check(ClientOptions options, int timeoutMs) {
    var probe = new BrokerProbe(options, timeoutMs);
    probe.anyOf(BrokerAddress.parseAll(options.getServers()), probe::handshake);
  }

  /** Blocks until a broker has taken the client's credentials, if it has any. */
  public static void signIn(Admin admin, ClientOptions options) {
    try {
      if (usesSasl(options)) {
        ClientErrors.join(admin.describeCluster().clusterId());
      }
    } catch (MillraceException e) {
      if (e.code() != Code.FORBIDDEN) {
        // The probe could not check the advertised addresses, which need a login.
        String reason =
            e.code() == Code.UNAVAILABLE
                ? "no answer in time; check that the brokers' tcp.advertised can be reached"
                : e.getMessage();
        String who = options.getUser() == null ? "with the token" : "as " + options.getUser();
        throw new MillraceException(e.code(), "Cannot sign in " + who + ": " + reason, e);
      }
    }
  }

  /** Whether the client has a password or a token. */
  public static boolean usesSasl(ClientOptions options) {
    return options.getUser() != null || options.getToken() != null;
  }

  private void anyOf(List<BrokerAddress> addresses, Consumer<BrokerAddress> attempt) {
    var done = new CompletableFuture<Boolean>();
    List<CompletableFuture<Void>> attempts =
        addresses.stream()
            .map(address -> CompletableFuture.runAsync(() -> attempt.accept(address), OWN_THREADS))
            .toList();
    var unusedEnd =
        CompletableFuture.allOf(
                attempts.stream()
                    .map(each -> each.thenRun(() -> done.complete(true)))
                    .toArray(CompletableFuture<?>[]::new))
            .whenComplete((unused, failure) -> done.complete(false));
    // Each round trip has the timeout. This overall limit is for a server that trickles, and is
    // longer because it also counts this side's work, which for a first TLS handshake is seconds.
    if (done.completeOnTimeout(false, (long) MAX_ROUND_TRIPS * timeoutMs, MILLISECONDS).join()) {
      return;
    }
    MillraceException[] failures = new MillraceException[addresses.size()];
    for (int i = 0; i < failures.length; i++) {
      failures[i] =
          attempts
              .get(i)
              .handle((unused, failure) -> failure == null ? null : ClientErrors.translate(failure))
              .getNow(unreachable(addresses.get(i), new SocketTimeoutException()));
      if (failures[i] == null) {
        return;
      }
    }
    List<MillraceException> all = List.of(failures);
    throw all.stream()
        .filter(failure -> failure.code() != Code.UNAVAILABLE)
        .findFirst()
        .orElse(
            new MillraceException(
                Code.UNAVAILABLE, all.stream().map(Throwable::getMessage).collect(joining("; "))));
  }

  private void handshake(BrokerAddress address) {
    try (ProbeConnection connection = connect(address)) {
      if (tls != null) {
        connection.startTls(tls);
      }
      connection.requestApiVersions();
      // The probe knows nothing of a login that properties set up.
      if (!usesSasl(options)
          && options.getProperties().keySet().stream()
              .noneMatch(
                  name -> name.equals("sasl.mechanism") || name.startsWith("ssl.keystore."))) {
        checkAdvertised(address, connection);
      }
    } catch (SocketTimeoutException e) {
      throw unreachable(address, e);
    } catch (IOException e) {
      throw diagnoseProtocolError(address, e);
    }
  }

  private void checkAdvertised(BrokerAddress address, ProbeConnection connection)
      throws IOException {
    List<BrokerAddress> brokers;
    try {
      brokers = connection.requestBrokers();
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException e) {
      String problem =
          options.getCertificate() == null
              ? " wants a user and a password"
              : " does not take the certificate " + options.getCertificate() + " for a login";
      throw new MillraceException(Code.UNAUTHORIZED, address + problem, e);
    }
    if (!brokers.isEmpty() && !brokers.contains(address)) {
      try {
        new BrokerProbe(new ClientOptions(), timeoutMs / 2).anyOf(brokers, this::checkReachable);
      } catch (MillraceException e) {
        throw new MillraceException(
            Code.UNAVAILABLE,
            "%s sends clients on to %s, which cannot be reached; check its tcp.advertised"
                .formatted(address, BrokerAddress.join(brokers)),
            e);
      }
    }
  }

  private void checkReachable(BrokerAddress address) {
    try {
      connect(address).close();
    } catch (IOException e) {
      throw unreachable(address, e);
    }
  }

  private ProbeConnection connect(BrokerAddress address) {
    try {
      return new ProbeConnection(address, timeoutMs);
    } catch (IOException e) {
      throw unreachable(address, e);
    }
  }

  /** The port is open. Connecting again with TLS switched shows whether TLS is the mismatch. */
  private MillraceException diagnoseProtocolError(BrokerAddress address, IOException failure) {
    if (failure.getCause() instanceof CertificateException) {
      Throwable reason = failure;
      while (reason.getCause() != null) {
        reason = reason.getCause();
      }
      return new MillraceException(
          Code.TLS,
          "The certificate of %s is not trusted: %s".formatted(address, reason.getMessage()),
          failure);
    }
    boolean respondsOtherWay = true;
    try (ProbeConnection connection = connect(address)) {
      if (tls == null) {
        connection.startTls(TrustedCertificates.contextOf(null, null));
      } else {
        connection.requestApiVersions();
      }
    } catch (IOException e) {
      respondsOtherWay = e.getCause() instanceof CertificateException;
    }
    if (respondsOtherWay) {
      String problem = tls == null ? " uses TLS, and this client does not" : " does not use TLS";
      return new MillraceException(Code.TLS, address + problem, failure);
    }
    String detail = tls == null ? "" : " over TLS: " + failure.getMessage();
    return new MillraceException(
        Code.UNAVAILABLE, address + " does not answer as a broker would" + detail, failure);
  }

  private MillraceException unreachable(BrokerAddress address, IOException failure) {
    String reason = String.valueOf(failure.getMessage());
    if (failure instanceof UnknownHostException) {
      reason = "no host has that name";
    } else if (failure instanceof SocketTimeoutException) {
      reason = "no answer in " + timeoutMs + " ms";
    }
    return new MillraceException(
        Code.UNAVAILABLE, "Cannot reach a broker at " + address + ": " + reason, failure);
  }
}
