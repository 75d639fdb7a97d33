package dev.millrace.web.socket;

import dev.millrace.config.Secret;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import dev.millrace.security.Authorizer;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Who one socket is, and for how long. A socket that is nobody for too long is closed. */
final class Standing {
  interface Listener {
    /** The socket has lost its identity. */
    void onLapsed(Refusal why);

    void onTimeout();
  }

  private final Backend backend;
  private final Authorizer authorizer;
  private final String host;
  private final Listener listener;
  private Principal who = Principal.ANONYMOUS;
  private @Nullable String subject;
  private OptionalLong timer = OptionalLong.empty();
  private boolean isChecking;
  private boolean isClosed;

  Standing(Backend backend, Grant grant, String host, Listener listener) {
    this.backend = backend;
    this.host = host;
    this.listener = listener;
    authorizer = backend.broker().authorizer();
    if (authorizer.isOn()) {
      take(grant);
    }
  }

  Principal who() {
    return who;
  }

  /** A client need not wait for the answer to its token before it sends more. */
  boolean maySendMuch() {
    return !authorizer.isOn() || !who.isAnonymous() || isChecking;
  }

  void requireKnown() {
    if (authorizer.isOn() && who.isAnonymous()) {
      throw Problem.unauthorized("This server needs a token; send it with the op auth");
    }
  }

  /** A token that is refused changes nothing. Answers with the expiry, or null if there is none. */
  Future<@Nullable Long> authenticate(Secret token) {
    if (!authorizer.isOn()) {
      return Future.succeededFuture();
    }
    isChecking = true;
    return backend
        .broker()
        .logins()
        .check(token.reveal(), host)
        .andThen(unused -> isChecking = false)
        .map(
            grant -> {
              if (subject != null && !subject.equals(grant.who().name())) {
                throw Problem.unauthorized(
                    "The token has another subject than this socket's first");
              }
              take(grant);
              return grant.expiresMs();
            });
  }

  /** After a change to the metadata. */
  void review() {
    if (!who.isAnonymous() && !authorizer.knows(who)) {
      lapse("The user was removed, or has logged out");
    }
  }

  void close() {
    isClosed = true;
    timer.ifPresent(backend.loop()::cancel);
  }

  private void take(Grant grant) {
    who = grant.who();
    if (who.isAnonymous()) {
      setTimer(backend.limits().loginTimeoutMs(), listener::onTimeout);
    } else {
      subject = who.name();
      setTimer(grant.expiresMs() - backend.loop().nowMs(), () -> lapse("The token has expired"));
    }
  }

  private void lapse(String why) {
    take(Grant.NONE);
    listener.onLapsed(Problem.unauthorized(why));
  }

  private void setTimer(long delayMs, Runnable task) {
    timer.ifPresent(backend.loop()::cancel);
    if (!isClosed) {
      timer = OptionalLong.of(backend.loop().after(Math.max(1, delayMs), task));
    }
  }
}
