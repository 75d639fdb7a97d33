package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.store.MetadataChangeCodec;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

public class AccessTableTest {
  private static final Credential CREDENTIAL =
      new Credential(ScramType.SHA_512, 4096, "a", "b", "c");
  private static final Acl ACL =
      new Acl(ResourceType.GROUP, "g", true, "User:u", "*", Operation.READ, false);
  public static final List<MetadataChange> HISTORY =
      Stream.of(
              new AccessChange.UserRemoved("u", 1),
              new AccessChange.UserChanged(new User("u", 2, List.of(CREDENTIAL))),
              new AccessChange.LoggedIn(new Login("d", "u", 3, null)),
              new AccessChange.AclAdded(ACL),
              new AccessChange.AclRemoved(ACL),
              new AccessChange.LoggedOut("d"))
          .<MetadataChange>map(MetadataChange.AccessChanged::new)
          .toList();
  private static final String FORMAT_1 =
      "0c0001750000000000000001"
          + "0b0001750000000000000002010200001000000161000162000163"
          + "0f0001640001750000000000000003"
          + "0d03000167010006557365723a7500012a0300"
          + "0e03000167010006557365723a7500012a0300"
          + "10000164";

  @Test
  void format1IsWrittenAndRead() {
    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(HISTORY))).isEqualTo(FORMAT_1);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(FORMAT_1))).isEqualTo(HISTORY);
  }

  @Test
  void revocationsHaveFixedBytesAndSurviveASnapshot() {
    List<MetadataChange> changes =
        Stream.of(
                new AccessChange.TokenRevoked(new Revocation("a", "u", 3)),
                new AccessChange.TokenRevoked(new Revocation("b", "", 4)),
                new AccessChange.RevocationExpired("a"))
            .<MetadataChange>map(MetadataChange.AccessChanged::new)
            .toList();
    String stored = "460001610001750000000000000003" + "4600016200000000000000000004" + "47000161";

    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(changes))).isEqualTo(stored);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(stored))).isEqualTo(changes);
    assertThat(
            Metadata.EMPTY.after(Metadata.EMPTY.after(changes).snapshot()).access().revocations())
        .containsExactly(new Revocation("b", "", 4));
  }

  @Test
  void aProvidersLoginHasAKindOfItsOwn() {
    var login = new Login("d", "u", 3, new Login.Provided(2, List.of("a", "b")));
    List<MetadataChange> changes =
        List.of(new MetadataChange.AccessChanged(new AccessChange.LoggedIn(login)));
    String stored = "550001640001750000000000000003" + "0000000000000002" + "00000002000161000162";

    assertThat(HexFormat.of().formatHex(MetadataChangeCodec.encode(changes))).isEqualTo(stored);
    assertThat(MetadataChangeCodec.decode(HexFormat.of().parseHex(stored))).isEqualTo(changes);
  }

  @Test
  void aSnapshotHasItAllAndALaterChangeLeavesItAlone() {
    Metadata before = Metadata.EMPTY.after(HISTORY.subList(0, 4));
    assertThat(before.after(HISTORY.subList(4, 6)).access().acls()).isEmpty();
    assertThat(before.snapshot()).containsSequence(HISTORY.subList(0, 4));
    assertThat(Metadata.EMPTY.access().users()).isEmpty();
  }
}
