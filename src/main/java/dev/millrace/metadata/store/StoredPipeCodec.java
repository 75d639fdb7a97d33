package dev.millrace.metadata.store;

import static dev.millrace.model.FieldCodec.readList;
import static dev.millrace.model.FieldCodec.readMap;
import static dev.millrace.model.FieldCodec.readOptional;
import static dev.millrace.model.FieldCodec.readShortText;
import static dev.millrace.model.FieldCodec.readUuid;
import static dev.millrace.model.FieldCodec.writeList;
import static dev.millrace.model.FieldCodec.writeMap;
import static dev.millrace.model.FieldCodec.writeOptional;
import static dev.millrace.model.FieldCodec.writeShortText;
import static dev.millrace.model.FieldCodec.writeUuid;
import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.Principal;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.TreeSet;

/** The stored form of a {@link StoredPipe}. */
final class StoredPipeCodec {
  private StoredPipeCodec() {}

  static void write(ByteBuf out, StoredPipe pipe) {
    writeShortText(out, pipe.name());
    writeOptional(out, pipe.declared(), declared -> writeDeclared(out, declared));
    out.writeBoolean(pipe.paused()).writeInt(pipe.resumes());
    writeUuid(out, pipe.resendTopic());
    writeList(out, pipe.resendEnds(), out::writeLong);
  }

  static StoredPipe read(ByteBuf in) {
    return new StoredPipe(
        readShortText(in),
        readOptional(in, () -> readDeclared(in)),
        in.readBoolean(),
        in.readInt(),
        readUuid(in),
        readList(in, in::readLong));
  }

  /** Whether the pipe needs the longer form, in which its owner's groups follow it. */
  static boolean hasGroups(StoredPipe pipe) {
    return pipe.declared() != null && !pipe.declared().owner().groups().isEmpty();
  }

  static void writeWithGroups(ByteBuf out, StoredPipe pipe) {
    write(out, pipe);
    var groups = new TreeSet<>(requireNonNull(pipe.declared()).owner().groups());
    writeList(out, groups, group -> writeShortText(out, group));
  }

  static StoredPipe readWithGroups(ByteBuf in) {
    StoredPipe pipe = read(in);
    List<String> groups = readList(in, () -> readShortText(in));
    StoredPipe.Declared declared = pipe.declared();
    return declared == null
        ? pipe
        : pipe.with(
            new StoredPipe.Declared(
                declared.id(), declared.owner().withGroups(groups), declared.fields()));
  }

  private static void writeDeclared(ByteBuf out, StoredPipe.Declared declared) {
    writeUuid(out, declared.id());
    out.writeBoolean(declared.owner().isAnonymous());
    writeShortText(out, declared.owner().name());
    writeShortText(out, declared.owner().host());
    out.writeLong(declared.owner().sinceMs());
    writeMap(
        out,
        declared.fields(),
        key -> writeShortText(out, key),
        value -> writeShortText(out, value));
  }

  private static StoredPipe.Declared readDeclared(ByteBuf in) {
    return new StoredPipe.Declared(
        readUuid(in), readOwner(in), readMap(in, () -> readShortText(in), () -> readShortText(in)));
  }

  private static Principal readOwner(ByteBuf in) {
    Principal.Kind kind = in.readBoolean() ? Principal.Kind.ANONYMOUS : Principal.Kind.USER;
    return Principal.of(kind, readShortText(in), readShortText(in), in.readLong());
  }
}
