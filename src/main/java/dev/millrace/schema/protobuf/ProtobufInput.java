package dev.millrace.schema.protobuf;

import com.google.protobuf.WireFormat;
import dev.millrace.schema.UndecodableException;
import java.util.Arrays;

/**
 * Reads Protobuf's wire format. Unlike {@code CodedInputStream} it can go back, which lets fields
 * be shown in order without being copied. No length is believed beyond the bytes that are left.
 */
final class ProtobufInput {
  final byte[] bytes;
  int at;
  int end;

  ProtobufInput(byte[] bytes, int at, int end) {
    this.bytes = bytes;
    this.at = at;
    this.end = end;
  }

  /** To a place that was passed before, and so is known to hold a whole value. */
  void seek(int position) {
    at = position;
    end = bytes.length;
  }

  /** Reads a length, and goes no further than that. */
  void enter() throws UndecodableException {
    int length = readLength();
    end = at + length;
  }

  long readVarint() throws UndecodableException {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = readByte();
      value |= (long) (next & 0x7f) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new UndecodableException("a number has more than 10 bytes");
  }

  int readTag() throws UndecodableException {
    long tag = readVarint();
    if (tag >>> Integer.SIZE != 0 || WireFormat.getTagFieldNumber((int) tag) == 0) {
      throw new UndecodableException("a field has the number " + (tag >>> 3));
    }
    return (int) tag;
  }

  /** The bits of a value that has no length. */
  long readNumber(int wireType) throws UndecodableException {
    if (wireType == WireFormat.WIRETYPE_VARINT) {
      return readVarint();
    }
    long value = 0;
    int bits = wireType == WireFormat.WIRETYPE_FIXED32 ? Integer.SIZE : Long.SIZE;
    for (int shift = 0; shift < bits; shift += Byte.SIZE) {
      value |= (readByte() & 0xffL) << shift;
    }
    return value;
  }

  byte[] readBytes() throws UndecodableException {
    int length = readLength();
    at += length;
    return Arrays.copyOfRange(bytes, at - length, at);
  }

  void skip(int wireType) throws UndecodableException {
    int openGroups = 0;
    for (int type = wireType; ; type = WireFormat.getTagWireType(readTag())) {
      if (type == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
        int length = readLength();
        at += length;
      } else if (type == WireFormat.WIRETYPE_START_GROUP) {
        openGroups++;
      } else if (type == WireFormat.WIRETYPE_END_GROUP && openGroups > 0) {
        openGroups--;
      } else if (type == WireFormat.WIRETYPE_END_GROUP || type > WireFormat.WIRETYPE_FIXED32) {
        throw new UndecodableException("a field has the wire type " + type);
      } else {
        readNumber(type);
      }
      if (openGroups == 0) {
        return;
      }
    }
  }

  private int readLength() throws UndecodableException {
    long length = readVarint();
    if (length < 0 || length > end - at) {
      throw new UndecodableException(
          "it claims a length of %d where %d bytes are left".formatted(length, end - at));
    }
    return (int) length;
  }

  private byte readByte() throws UndecodableException {
    if (at >= end) {
      throw new UndecodableException("it ends too early");
    }
    return bytes[at++];
  }
}
