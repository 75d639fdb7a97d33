package dev.millrace.metadata.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.metadata.AccessTable;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.ScramType;
import java.util.List;
import org.junit.jupiter.api.Test;

class AccessControlTest {
  private static final Credential CREDENTIAL =
      new Credential(ScramType.SHA_512, 4096, "a", "b", "c");
  private static final Acl ACL =
      new Acl(ResourceType.GROUP, "g", true, "User:u", "*", Operation.READ, false);

  private final MetadataDelta delta = new MetadataDelta(Metadata.EMPTY);

  @Test
  void aUserWhoComesBackIsNewerThanTheirRemovalWhateverTheClockSays() {
    AccessControl.changeUser(delta, set("u"), 500);
    AccessControl.changeUser(
        delta, new ControllerRequest.ChangeUser("u", List.of(), List.of(ScramType.SHA_512)), 400);
    assertThat(access().removedAtMs("u")).isEqualTo(500);
    AccessControl.changeUser(delta, set("u"), 300);
    assertThat(access().user("u").createdMs()).isEqualTo(501);
  }

  @Test
  void aRemovedUsersRightsGoAndTheirDenialsStay() {
    AccessControl.changeUser(delta, set("u"), 500);
    var allowed = new Acl(ResourceType.TOPIC, "t", false, "User:u", "*", Operation.READ, true);
    var denied = new Acl(ResourceType.TOPIC, "x", false, "User:u", "*", Operation.READ, false);
    var others = new Acl(ResourceType.TOPIC, "t", false, "User:uu", "*", Operation.READ, true);
    for (Acl acl : List.of(allowed, denied, others)) {
      AccessControl.addAcl(delta, new ControllerRequest.AddAcl(acl));
    }
    AccessControl.changeUser(delta, set("u"), 600);
    assertThat(access().acls()).hasSize(3);

    AccessControl.changeUser(
        delta, new ControllerRequest.ChangeUser("u", List.of(), List.of(ScramType.SHA_512)), 700);

    assertThat(access().acls()).containsExactlyInAnyOrder(denied, others);
  }

  @Test
  void aRevocationIsKeptForItsLatestExpiryAndAMarginAndThenDropped() {
    assertThat(AccessControl.revoke(delta, new Revocation("a", "", 1000), 0)).isTrue();
    assertThat(AccessControl.revoke(delta, new Revocation("a", "", 500), 0)).isFalse();
    assertThat(AccessControl.revoke(delta, new Revocation("b", "", Long.MAX_VALUE), 0)).isTrue();

    AccessControl.dropExpiredRevocations(delta, 999 + AccessControl.REVOCATION_MARGIN_MS);
    assertThat(access().revocations()).hasSize(2);
    AccessControl.dropExpiredRevocations(delta, 1000 + AccessControl.REVOCATION_MARGIN_MS);
    assertThat(access().revocations()).extracting(Revocation::tokenId).containsExactly("b");
  }

  @Test
  void aHolderCannotTakeTheRoomForOthersRevocations() {
    for (int i = 0; i < AccessControl.MAX_REVOCATIONS_PER_HOLDER; i++) {
      AccessControl.revoke(delta, new Revocation("t" + i, "u", 1000), 0);
    }

    assertThatThrownBy(() -> AccessControl.revoke(delta, new Revocation("x", "u", 1000), 0))
        .hasMessageContaining("an administrator can");
    assertThat(AccessControl.revoke(delta, new Revocation("x", "", 1000), 0)).isTrue();
    assertThat(AccessControl.revoke(delta, new Revocation("y", "v", 1000), 0)).isTrue();
  }

  @Test
  void noUserTakesTheNameOfACertificate() {
    assertThatThrownBy(() -> AccessControl.changeUser(delta, set("cert:u"), 0))
        .hasMessageContaining("client certificates");
  }

  @Test
  void noUserTakesTheNameOfAProvidersSubject() {
    assertThatThrownBy(() -> AccessControl.changeUser(delta, set("provider:u"), 0))
        .hasMessageContaining("identity provider");
  }

  @Test
  void usersAclsAndLoginsAreBounded() {
    for (int i = 0; i < AccessControl.MAX_USERS; i++) {
      AccessControl.changeUser(delta, set("u" + i), 0);
    }
    assertThatThrownBy(() -> AccessControl.changeUser(delta, set("more"), 0))
        .hasMessageContaining("at most 10000 users");
    for (int i = 0; i < AccessControl.MAX_ACLS; i++) {
      AccessControl.addAcl(
          delta,
          new ControllerRequest.AddAcl(
              new Acl(ResourceType.TOPIC, "t" + i, false, "User:u", "*", Operation.ALL, true)));
    }
    assertThatThrownBy(() -> AccessControl.addAcl(delta, new ControllerRequest.AddAcl(ACL)))
        .hasMessageContaining("at most 10000 ACLs");
    for (int i = 0; i <= AccessControl.MAX_LOGINS_PER_USER; i++) {
      AccessControl.logIn(
          delta, new ControllerRequest.LogIn(new Login("d" + i, "u0", 10, null)), 0);
    }
    assertThat(access().logins())
        .hasSize(AccessControl.MAX_LOGINS_PER_USER)
        .noneMatch(login -> login.digest().equals("d0"));
    AccessControl.logIn(delta, new ControllerRequest.LogIn(new Login("late", "u1", 20, null)), 10);
    assertThat(access().logins()).hasSize(1);
  }

  private AccessTable access() {
    return delta.metadata().access();
  }

  private static ControllerRequest.ChangeUser set(String name) {
    return new ControllerRequest.ChangeUser(name, List.of(CREDENTIAL), List.of());
  }
}
