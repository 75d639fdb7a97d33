package dev.millrace.metadata.store;

import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readShortText;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writeShortText;

import dev.millrace.metadata.AccessChange;
import dev.millrace.metadata.access.Acl;
import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.Login;
import dev.millrace.metadata.access.Operation;
import dev.millrace.metadata.access.ResourceType;
import dev.millrace.metadata.access.Revocation;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.metadata.access.User;
import dev.millrace.metadata.quota.ClientQuota;
import dev.millrace.metadata.quota.QuotaEntity;
import dev.millrace.model.FieldCodec;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The stored form of each {@link AccessChange}. Its kinds are among {@link MetadataChangeCodec}'s.
 */
final class AccessChangeCodec {
  static final int USER_CHANGED = 11;
  static final int USER_REMOVED = 12;
  static final int ACL_ADDED = 13;
  static final int ACL_REMOVED = 14;
  static final int QUOTA_CHANGED = 72;
  static final int LOGGED_IN = 15;
  static final int LOGGED_OUT = 16;
  static final int TOKEN_REVOKED = 70;
  static final int REVOCATION_EXPIRED = 71;
  static final int LOGGED_IN_BY_PROVIDER = 85;

  private AccessChangeCodec() {}

  static void write(ByteBuf out, AccessChange change) {
    if (change instanceof AccessChange.UserChanged changed) {
      out.writeByte(USER_CHANGED);
      writeUser(out, changed.user());
    } else if (change instanceof AccessChange.UserRemoved removed) {
      out.writeByte(USER_REMOVED);
      writeShortText(out, removed.name());
      out.writeLong(removed.atMs());
    } else if (change instanceof AccessChange.AclAdded added) {
      out.writeByte(ACL_ADDED);
      writeAcl(out, added.acl());
    } else if (change instanceof AccessChange.AclRemoved removed) {
      out.writeByte(ACL_REMOVED);
      writeAcl(out, removed.acl());
    } else if (change instanceof AccessChange.QuotaChanged changed) {
      out.writeByte(QUOTA_CHANGED);
      writeQuota(out, changed.quota());
    } else if (change instanceof AccessChange.LoggedIn in) {
      out.writeByte(in.login().provided() == null ? LOGGED_IN : LOGGED_IN_BY_PROVIDER);
      writeLogin(out, in.login());
    } else if (change instanceof AccessChange.TokenRevoked revoked) {
      out.writeByte(TOKEN_REVOKED);
      writeShortText(out, revoked.revocation().tokenId());
      writeShortText(out, revoked.revocation().holder());
      out.writeLong(revoked.revocation().expiresMs());
    } else if (change instanceof AccessChange.RevocationExpired expired) {
      out.writeByte(REVOCATION_EXPIRED);
      writeShortText(out, expired.tokenId());
    } else if (change instanceof AccessChange.LoggedOut gone) {
      out.writeByte(LOGGED_OUT);
      writeShortText(out, gone.digest());
    }
  }

  static AccessChange read(int kind, ByteBuf in) {
    return switch (kind) {
      case USER_CHANGED -> new AccessChange.UserChanged(readUser(in));
      case USER_REMOVED -> new AccessChange.UserRemoved(readShortText(in), in.readLong());
      case ACL_ADDED -> new AccessChange.AclAdded(readAcl(in));
      case ACL_REMOVED -> new AccessChange.AclRemoved(readAcl(in));
      case QUOTA_CHANGED -> new AccessChange.QuotaChanged(readQuota(in));
      case LOGGED_IN, LOGGED_IN_BY_PROVIDER ->
          new AccessChange.LoggedIn(readLogin(in, kind == LOGGED_IN_BY_PROVIDER));
      case TOKEN_REVOKED ->
          new AccessChange.TokenRevoked(
              new Revocation(readShortText(in), readShortText(in), in.readLong()));
      case REVOCATION_EXPIRED -> new AccessChange.RevocationExpired(readShortText(in));
      case LOGGED_OUT -> new AccessChange.LoggedOut(readShortText(in));
      default -> throw unknown();
    };
  }

  private static void writeUser(ByteBuf out, User user) {
    writeShortText(out, user.name());
    out.writeLong(user.createdMs());
    out.writeByte(user.credentials().size());
    for (Credential credential : user.credentials()) {
      out.writeByte(credential.mechanism().code());
      out.writeInt(credential.iterations());
      writeShortText(out, credential.salt());
      writeShortText(out, credential.storedKey());
      writeShortText(out, credential.serverKey());
    }
  }

  private static void writeQuota(ByteBuf out, ClientQuota quota) {
    FieldCodec.writeOptionalText(out, quota.entity().user());
    FieldCodec.writeOptionalText(out, quota.entity().clientId());
    out.writeLong(quota.writeRate()).writeLong(quota.readRate());
  }

  private static ClientQuota readQuota(ByteBuf in) {
    var entity = new QuotaEntity(FieldCodec.readOptionalText(in), FieldCodec.readOptionalText(in));
    return new ClientQuota(entity, in.readLong(), in.readLong());
  }

  private static User readUser(ByteBuf in) {
    String name = readShortText(in);
    long createdMs = in.readLong();
    List<Credential> credentials = new ArrayList<>();
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      ScramType mechanism =
          ScramType.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown);
      credentials.add(
          new Credential(
              mechanism, in.readInt(), readShortText(in), readShortText(in), readShortText(in)));
    }
    return new User(name, createdMs, List.copyOf(credentials));
  }

  private static void writeLogin(ByteBuf out, Login login) {
    writeShortText(out, login.digest());
    writeShortText(out, login.user());
    out.writeLong(login.expiresMs());
    if (login.provided() != null) {
      out.writeLong(login.provided().issuedMs());
      writeList(out, login.groups(), group -> writeShortText(out, group));
    }
  }

  private static Login readLogin(ByteBuf in, boolean isProvided) {
    return new Login(
        readShortText(in),
        readShortText(in),
        in.readLong(),
        isProvided
            ? new Login.Provided(in.readLong(), readList(in, () -> readShortText(in)))
            : null);
  }

  private static void writeAcl(ByteBuf out, Acl acl) {
    out.writeByte(acl.type().code());
    writeShortText(out, acl.name());
    out.writeBoolean(acl.prefixed());
    writeShortText(out, acl.principal());
    writeShortText(out, acl.host());
    out.writeByte(acl.operation().code());
    out.writeBoolean(acl.allows());
  }

  private static Acl readAcl(ByteBuf in) {
    return new Acl(
        ResourceType.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown),
        readShortText(in),
        in.readBoolean(),
        readShortText(in),
        readShortText(in),
        Operation.withCode(in.readByte()).orElseThrow(AccessChangeCodec::unknown),
        in.readBoolean());
  }

  private static UncheckedIOException unknown() {
    return new UncheckedIOException(new IOException("a user or an ACL comes from a later release"));
  }
}
