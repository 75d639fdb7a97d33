package dev.millrace.web;

import dev.millrace.testing.Secured;
import dev.millrace.testing.Wire;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** The matrix by OAUTHBEARER and the same tokens on the web, with ACLs that name only groups. */
@Tag("heavy")
class GroupTokenMatrixTest extends AuthorizationMatrixTest {
  @Override
  MatrixLogin login() {
    return new MatrixLogin() {
      @Override
      Wire kafka(Secured secured, String user) {
        return secured.rawWithToken(token(user)).wire();
      }

      @Override
      String[] headers(String user) {
        return new String[] {"Authorization", "Bearer " + token(user)};
      }

      @Override
      String grantee(String user) {
        return "Group:team-" + user;
      }
    };
  }

  private static String token(String user) {
    return Secured.token(user, "groups", List.of("staff", "team-" + user));
  }
}
