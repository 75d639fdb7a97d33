package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.audit.AuditTrail;
import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.metadata.AccessTable;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates passwords for a whole node. An unknown user gets a dummy credential, so that the
 * login takes the same steps and time, and ends in the same error, as a wrong password.
 */
public final class PasswordAuthenticator {
  private static final long FAILURE_DELAY_MS = 200;
  private static final int MAX_NAME_LENGTH = 255;

  private static final int MAX_QUEUED = 4096;

  /** The salt length that Kafka's tools use. */
  private static final int SALT_BITS = 130;

  /** {@code sinceMs} is null if there is no such user, and the credential is then a dummy. */
  record Account(String name, Credential credential, @Nullable Long sinceMs) {}

  private final MetadataView view;
  private final AuditTrail audit;
  private final Optional<Secret> adminPassword;
  private final LoginRateLimiter rateLimiter;
  private final Map<ScramType, Credential> adminCredentials = new ConcurrentHashMap<>();
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private boolean busy;

  public PasswordAuthenticator(Config config, MetadataView view, AuditTrail audit) {
    this.view = view;
    this.audit = audit;
    adminPassword = config.adminPassword();
    rateLimiter = new LoginRateLimiter(config.get(Settings.AUTH_MAX_FAILED_LOGINS));
  }

  /** Whether the name is that of the user whose password is in the config. */
  public boolean isConfiguredAdmin(String name) {
    return adminPassword.isPresent() && name.equals(Authorizer.ADMIN);
  }

  public Future<Principal> authenticate(Loop loop, String name, String password, String host) {
    return runSerially(loop, () -> account(name, defaultMechanism(name)))
        .compose(
            account ->
                verify(
                    loop,
                    account,
                    host,
                    credential -> Scram.matchesPassword(credential, password)));
  }

  /** Records a login that fails before its password is checked, and gives its failure. */
  public <T> Future<T> refuse(String host, String reason) {
    var error = new BrokerException(ErrorCode.SASL_AUTHENTICATION_FAILED, reason);
    audit.loginFailed("password", null, host, error);
    return Future.failedFuture(error);
  }

  /** A new password's credentials, one for each mechanism. */
  public Future<List<Credential>> newCredentials(Loop loop, Secret password) {
    if (password.reveal().length() < Scram.MIN_PASSWORD_LENGTH) {
      return Future.failedFuture(
          new BrokerException(
              ErrorCode.UNACCEPTABLE_CREDENTIAL,
              "A password needs at least " + Scram.MIN_PASSWORD_LENGTH + " characters"));
    }
    return runSerially(
        loop,
        () ->
            Stream.of(ScramType.values())
                .map(
                    type ->
                        Scram.fromPassword(
                            type,
                            Scram.MIN_ITERATIONS,
                            Nonces.next().getBytes(UTF_8),
                            password.reveal()))
                .toList());
  }

  public ScramExchange scram(Loop loop, ScramType type, String host) {
    return new ScramExchange(this, loop, type, host);
  }

  /** A new session secret. It has no dots, so it cannot be mistaken for a JSON Web Token. */
  public static String newSessionSecret() {
    return Nonces.next();
  }

  /**
   * The digest under which a session is stored. The configured admin's also covers the password, so
   * that changing the password ends the admin's sessions, as the controller does for other users.
   */
  public String sessionDigest(String secret, boolean ofConfiguredUser) {
    String text = ofConfiguredUser ? secret + adminPassword.map(Secret::reveal).orElse("") : secret;
    return Scram.encode(Scram.hash(ScramType.SHA_256, text.getBytes(UTF_8)));
  }

  /** Since when the name has belonged to its current user, or null if there is no such user. */
  public @Nullable Long sinceMs(String name) {
    AccessTable access = view.current().access();
    if (isConfiguredAdmin(name)) {
      return access.removedAtMs(name) + 1;
    }
    User user = access.user(name);
    return user == null ? null : user.createdMs();
  }

  Future<Account> findAccount(Loop loop, String name, ScramType type) {
    return runSerially(loop, () -> account(name, type));
  }

  /**
   * The rate limit is checked in the same serial job as the credential, so that concurrent guesses
   * cannot bypass it.
   */
  Future<Principal> verify(Loop loop, Account account, String host, Predicate<Credential> matches) {
    String name = account.name().substring(0, Math.min(account.name().length(), MAX_NAME_LENGTH));
    Promise<Principal> result = Promise.promise();
    runSerially(
            loop,
            () -> {
              requireNotThrottled(rateLimiter.waitMs(host, name, loop.monotonicMs()));
              Long sinceMs = account.sinceMs();
              if (!matches.test(account.credential()) || sinceMs == null) {
                rateLimiter.recordFailure(host, name, loop.monotonicMs());
                throw new BrokerException(
                    ErrorCode.SASL_AUTHENTICATION_FAILED, "The user name or the password is wrong");
              }
              return Principal.user(account.name(), host, sinceMs);
            })
        .onSuccess(principal -> audit.loggedIn("password", principal))
        // An unknown name is not recorded: it may be a password typed into the wrong field.
        .onFailure(
            error ->
                audit.loginFailed("password", account.sinceMs() == null ? null : name, host, error))
        .onComplete(
            result::complete, error -> loop.after(FAILURE_DELAY_MS, () -> result.fail(error)));
    return result.future();
  }

  private static void requireNotThrottled(long waitMs) {
    if (waitMs > 0) {
      throw LoginRateLimiter.throttled(waitMs);
    }
  }

  private ScramType defaultMechanism(String name) {
    User user = view.current().access().user(name);
    return user == null ? ScramType.SHA_256 : user.credentials().get(0).mechanism();
  }

  private Account account(String name, ScramType type) {
    byte[] salt = saltFor(name, type);
    if (isConfiguredAdmin(name)) {
      Credential credential =
          adminCredentials.computeIfAbsent(
              type,
              unused ->
                  Scram.fromPassword(
                      type, Scram.MIN_ITERATIONS, salt, adminPassword.orElseThrow().reveal()));
      return new Account(name, credential, sinceMs(name));
    }
    Credential dummy =
        Scram.fromSalted(type, Scram.MIN_ITERATIONS, salt, new byte[type.bits() / Byte.SIZE]);
    User user = view.current().access().user(name);
    return user == null || user.credential(type).isEmpty()
        ? new Account(name, dummy, null)
        : new Account(name, user.credential(type).orElseThrow(), user.createdMs());
  }

  /**
   * A salt that is the same on every node and after a restart, derived from an id that clients
   * never see.
   */
  private byte[] saltFor(String name, ScramType type) {
    String key = view.current().registrations().iterator().next().node().folderId().toString();
    byte[] bytes = Scram.hmac(type, key.getBytes(UTF_8), name);
    return new BigInteger(1, bytes)
        .shiftRight(type.bits() - SALT_BITS)
        .toString(Character.MAX_RADIX)
        .getBytes(UTF_8);
  }

  /**
   * Runs one job at a time, because live traffic shares the compute workers and must not wait
   * behind a flood of logins.
   */
  private <T> Future<T> runSerially(Loop loop, Callable<T> job) {
    Promise<T> done = Promise.promise();
    Runnable start =
        () ->
            loop.execute(
                () ->
                    loop.computeWorkers().run(job).andThen(unused -> startNext()).onComplete(done));
    synchronized (this) {
      if (waiting.size() >= MAX_QUEUED) {
        return Future.failedFuture(
            new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "Too many logins are under way"));
      }
      if (busy) {
        waiting.add(start);
      } else {
        busy = true;
        start.run();
      }
    }
    return done.future();
  }

  private synchronized void startNext() {
    Runnable next = waiting.poll();
    if (next == null) {
      busy = false;
    } else {
      next.run();
    }
  }
}
