package dev.millrace.metadata.store;

import dev.millrace.metadata.AccessChange;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The kinds of {@link MetadataChangeCodec} that are about access. */
final class AccessChangeCodec {
  static final int USER_CHANGED = 11;
  static final int USER_REMOVED = 12;
  static final int ACL_ADDED = 13;
  static final int ACL_REMOVED = 14;
  static final int LOGGED_IN = 15;
  static final int LOGGED_OUT = 16;

  private AccessChangeCodec() {}

  static void write(AccessChange change, DataOutputStream out) throws IOException {
    if (change instanceof AccessChange.UserChanged changed) {
      out.write(USER_CHANGED);
      writeUser(changed.user(), out);
    } else if (change instanceof AccessChange.UserRemoved removed) {
      out.write(USER_REMOVED);
      out.writeUTF(removed.name());
      out.writeLong(removed.atMs());
    } else if (change instanceof AccessChange.AclAdded added) {
      out.write(ACL_ADDED);
      writeAcl(added.acl(), out);
    } else if (change instanceof AccessChange.AclRemoved removed) {
      out.write(ACL_REMOVED);
      writeAcl(removed.acl(), out);
    } else if (change instanceof AccessChange.LoggedIn in) {
      out.write(LOGGED_IN);
      out.writeUTF(in.login().digest());
      out.writeUTF(in.login().user());
      out.writeLong(in.login().expiresMs());
    } else if (change instanceof AccessChange.LoggedOut gone) {
      out.write(LOGGED_OUT);
      out.writeUTF(gone.digest());
    }
  }

  static AccessChange read(int kind, DataInputStream in) throws IOException {
    return switch (kind) {
      case USER_CHANGED -> new AccessChange.UserChanged(readUser(in));
      case USER_REMOVED -> new AccessChange.UserRemoved(in.readUTF(), in.readLong());
      case ACL_ADDED -> new AccessChange.AclAdded(readAcl(in));
      case ACL_REMOVED -> new AccessChange.AclRemoved(readAcl(in));
      case LOGGED_IN ->
          new AccessChange.LoggedIn(new Login(in.readUTF(), in.readUTF(), in.readLong()));
      case LOGGED_OUT -> new AccessChange.LoggedOut(in.readUTF());
      default -> throw unknown();
    };
  }

  private static void writeUser(User user, DataOutputStream out) throws IOException {
    out.writeUTF(user.name());
    out.writeLong(user.createdMs());
    out.write(user.credentials().size());
    for (Credential credential : user.credentials()) {
      out.write(credential.mechanism().code());
      out.writeInt(credential.iterations());
      out.writeUTF(credential.salt());
      out.writeUTF(credential.storedKey());
      out.writeUTF(credential.serverKey());
    }
  }

  private static User readUser(DataInputStream in) throws IOException {
    String name = in.readUTF();
    long createdMs = in.readLong();
    List<Credential> credentials = new ArrayList<>();
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      ScramType mechanism =
          ScramType.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown);
      credentials.add(
          new Credential(mechanism, in.readInt(), in.readUTF(), in.readUTF(), in.readUTF()));
    }
    return new User(name, createdMs, List.copyOf(credentials));
  }

  private static void writeAcl(Acl acl, DataOutputStream out) throws IOException {
    out.write(acl.type().code());
    out.writeUTF(acl.name());
    out.writeBoolean(acl.prefixed());
    out.writeUTF(acl.principal());
    out.writeUTF(acl.host());
    out.write(acl.operation().code());
    out.writeBoolean(acl.allows());
  }

  private static Acl readAcl(DataInputStream in) throws IOException {
    return new Acl(
        ResourceType.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown),
        in.readUTF(),
        in.readBoolean(),
        in.readUTF(),
        in.readUTF(),
        Operation.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown),
        in.readBoolean());
  }

  private static IOException unknown() {
    return new IOException("a user or an ACL comes from a later release");
  }
}
