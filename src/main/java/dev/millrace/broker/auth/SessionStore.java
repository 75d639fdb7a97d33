package dev.millrace.broker.auth;

import dev.millrace.broker.auth.WebAuthenticator.NewSession;
import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.security.PasswordAuthenticator;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens console sessions, which the metadata holds, and finds them by their secrets. */
public final class SessionStore {
  /** Unknown secrets that come within this time share one question to the controller. */
  private static final long CATCH_UP_DELAY_MS = 25;

  private final Loop loop;
  private final ControllerClient controller;
  private final MetadataView view;
  private final PasswordAuthenticator passwords;
  private final long sessionMs;

  /** A provider's sessions have this in their digests, and so end when it changes. */
  private final String providerSettings;

  private @Nullable Future<?> nextCatchUp;

  public SessionStore(
      Loop loop,
      ControllerClient controller,
      MetadataView view,
      PasswordAuthenticator passwords,
      Config config) {
    this.loop = loop;
    this.controller = controller;
    this.view = view;
    this.passwords = passwords;
    sessionMs = config.get(Settings.AUTH_SESSION_MS);
    providerSettings =
        String.join(
            " ",
            config.get(Settings.AUTH_OIDC_ISSUER).map(Object::toString).orElse(""),
            config.get(Settings.AUTH_OIDC_CLIENT_ID).orElse(""),
            config.get(Settings.AUTH_JWT_SUBJECTS_ARE_USERS).toString());
  }

  Future<NewSession> openForPassword(Principal user) {
    String secret = PasswordAuthenticator.newSessionSecret();
    String digest = passwords.sessionDigest(secret, passwords.isConfiguredAdmin(user.name()));
    return open(secret, digest, user, null);
  }

  Future<NewSession> openForProvider(Principal user) {
    String secret = PasswordAuthenticator.newSessionSecret();
    var provided = new Login.Provided(user.sinceMs(), user.groups().stream().sorted().toList());
    return open(secret, providerDigest(secret), user, provided);
  }

  /** Behind a load balancer, a session can reach this node before the metadata that has it. */
  Future<Authentication> authenticate(String secret, String host) {
    Optional<Authentication> found = find(secret, host);
    return found.isPresent() || view.current().registrations().size() == 1
        ? required(found)
        : catchUp().transform(unused -> required(find(secret, host)));
  }

  /** Completes with when the session would have expired. */
  Future<Long> end(String secret) {
    return authenticate(secret, "")
        .compose(
            found -> {
              String digest = Objects.requireNonNull(found.principal().session());
              return controller.call(new ControllerRequest.LogOut(digest)).map(found.expiresMs());
            });
  }

  private Future<NewSession> open(
      String secret, String digest, Principal user, Login.@Nullable Provided provided) {
    var login = new Login(digest, user.name(), loop.nowMs() + sessionMs, provided);
    return controller
        .call(new ControllerRequest.LogIn(login))
        .compose(unused -> required(find(secret, user.host())))
        .map(authentication -> new NewSession(new Secret(secret), authentication));
  }

  private Optional<Authentication> find(String secret, String host) {
    for (boolean ofConfiguredUser : List.of(false, true)) {
      Login login = unexpired(passwords.sessionDigest(secret, ofConfiguredUser));
      if (login != null && passwords.isConfiguredAdmin(login.user()) == ofConfiguredUser) {
        Long sinceMs = passwords.sinceMs(login.user());
        if (sinceMs != null) {
          return Optional.of(authenticationOf(login, host, sinceMs));
        }
      }
    }
    Login login = unexpired(providerDigest(secret));
    return login == null || login.provided() == null
        ? Optional.empty()
        : Optional.of(authenticationOf(login, host, login.provided().issuedMs()));
  }

  private @Nullable Login unexpired(String digest) {
    Login login = view.current().access().login(digest);
    return login != null && login.expiresMs() > loop.nowMs() ? login : null;
  }

  private String providerDigest(String secret) {
    return passwords.sessionDigest(secret + providerSettings, false);
  }

  private Future<?> catchUp() {
    if (nextCatchUp == null) {
      nextCatchUp =
          Future.<Void>future(due -> loop.after(CATCH_UP_DELAY_MS, due::complete))
              .compose(
                  unused -> {
                    nextCatchUp = null;
                    return controller.catchUp();
                  });
    }
    return nextCatchUp;
  }

  private static Authentication authenticationOf(Login login, String host, long sinceMs) {
    return new Authentication(
        Principal.user(login.user(), host, sinceMs)
            .withSession(login.digest())
            .withGroups(login.groups()),
        login.expiresMs());
  }

  private static Future<Authentication> required(Optional<Authentication> found) {
    return found.isPresent()
        ? Future.succeededFuture(found.get())
        : Future.failedFuture(
            new BrokerException(
                ErrorCode.SASL_AUTHENTICATION_FAILED, "The session has ended; log in again"));
  }
}
