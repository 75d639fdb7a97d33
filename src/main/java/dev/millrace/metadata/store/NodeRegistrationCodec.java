package dev.millrace.metadata.store;

import static dev.millrace.model.FieldCodec.readOptional;
import static dev.millrace.model.FieldCodec.readShortMap;
import static dev.millrace.model.FieldCodec.readShortText;
import static dev.millrace.model.FieldCodec.readUuid;
import static dev.millrace.model.FieldCodec.writeOptional;
import static dev.millrace.model.FieldCodec.writeShortMap;
import static dev.millrace.model.FieldCodec.writeShortText;
import static dev.millrace.model.FieldCodec.writeUuid;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import io.netty.buffer.ByteBuf;
import java.util.TreeMap;

/** The stored form of a {@link NodeRegistration}. */
final class NodeRegistrationCodec {
  private NodeRegistrationCodec() {}

  static void write(ByteBuf out, NodeRegistration registration) {
    NodeInfo node = registration.node();
    out.writeInt(node.id());
    writeUuid(out, node.folderId());
    writeUuid(out, node.incarnation());
    writeOptional(out, node.rack(), rack -> writeShortText(out, rack));
    writeOptional(out, node.peer(), address -> writeAddress(out, address));
    writeShortMap(
        out,
        new TreeMap<>(node.listeners()),
        name -> writeShortText(out, name),
        address -> writeAddress(out, address));
    writeOptional(out, node.http(), address -> writeAddress(out, address));
    out.writeInt(node.loops()).writeInt(node.protocolVersion()).writeInt(node.formatVersion());
    out.writeBoolean(registration.fenced());
    out.writeLong(registration.fencedAtVersion());
    out.writeBoolean(registration.leaving());
  }

  static NodeRegistration read(ByteBuf in) {
    var node =
        new NodeInfo(
            in.readInt(),
            readUuid(in),
            readUuid(in),
            readOptional(in, () -> readShortText(in)),
            readOptional(in, () -> readAddress(in)),
            readShortMap(in, () -> readShortText(in), () -> readAddress(in)),
            readOptional(in, () -> readAddress(in)),
            in.readInt(),
            in.readInt(),
            in.readInt());
    return new NodeRegistration(node, in.readBoolean(), in.readLong(), in.readBoolean());
  }

  private static void writeAddress(ByteBuf out, HostPort address) {
    writeShortText(out, address.host());
    out.writeInt(address.port());
  }

  private static HostPort readAddress(ByteBuf in) {
    return new HostPort(readShortText(in), in.readInt());
  }
}
