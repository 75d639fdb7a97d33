package dev.millrace.web;

import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;

/**
 * How the users of {@link AuthorizationMatrixTest} log in. Here that is by a password on the Kafka
 * port and a token on the web, with ACLs that name the user.
 */
class MatrixLogin {
  TestBroker broker(Path folder) {
    return new TestBroker(folder);
  }

  Wire kafka(Secured secured, String user) {
    return secured.raw(secured.user(user)).wire();
  }

  /** A client that is nobody, unless a request has a token. */
  TestHttpClient http(int port) {
    return new TestHttpClient(port);
  }

  /** A client that is the user, if a request has its {@link #headers}. */
  TestHttpClient http(int port, String user) {
    return http(port);
  }

  String[] headers(String user) {
    return new String[] {"Authorization", "Bearer " + Secured.token(user)};
  }

  /** Whom the ACLs name that give the user's rights. */
  String grantee(String user) {
    return user;
  }
}
