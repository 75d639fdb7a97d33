package dev.millrace.record;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Locale;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/** How a batch's records are compressed. */
public enum CompressionCodec {
  NONE(0),
  GZIP(1),
  SNAPPY(2),
  LZ4(3),
  ZSTD(4);

  /** The most that one batch may hold once decompressed. */
  public static final int MAX_DECOMPRESSED_BYTES = 64 << 20;

  /**
   * The limit for a produced batch. It is lower on a small heap, which holds several copies of a
   * batch during conversion.
   */
  static final int MAX_PRODUCED_BYTES =
      (int) Math.min(MAX_DECOMPRESSED_BYTES, Runtime.getRuntime().maxMemory() / 16);

  private static final int CHUNK_BYTES = 16 << 10;

  private final int id;

  CompressionCodec(int id) {
    this.id = id;
  }

  int id() {
    return id;
  }

  static CompressionCodec withId(int id) {
    return switch (id) {
      case 0 -> NONE;
      case 1 -> GZIP;
      case 2 -> SNAPPY;
      case 3 -> LZ4;
      case 4 -> ZSTD;
      default ->
          throw new BrokerException(ErrorCode.CORRUPT_MESSAGE, "Unknown compression codec " + id);
    };
  }

  /** Returns heap bytes that need no release, or {@code compressed} itself for {@link #NONE}. */
  ByteBuf decompress(ByteBuf compressed, byte magic, int maxBytes) {
    if (this == NONE) {
      return compressed;
    }
    if (this == SNAPPY) {
      SnappyBlocks.requireAtMost(compressed, maxBytes);
    }
    int guess = (int) Math.min(maxBytes, Math.max(4L * compressed.readableBytes(), CHUNK_BYTES));
    ByteBuf plain = Unpooled.wrappedBuffer(new byte[guess]).clear();
    try (InputStream in = open(ByteBufUtil.getBytes(compressed), magic)) {
      while (true) {
        if (!plain.isWritable()) {
          int next = in.read();
          if (next < 0) {
            return plain;
          }
          plain = grown(plain, maxBytes).writeByte(next);
        } else if (plain.writeBytes(in, plain.writableBytes()) < 0) {
          return plain;
        }
      }
    } catch (BrokerException tooLarge) {
      throw tooLarge;
    } catch (IOException | RuntimeException e) {
      throw new BrokerException(
          ErrorCode.CORRUPT_MESSAGE, "The records are not valid " + label() + " data");
    }
  }

  ByteBuf compress(ByteBuf plain, byte magic) {
    if (this == NONE) {
      return plain;
    }
    var compressed = new ByteBufferOutputStream(plain.readableBytes() / 2 + 64);
    try (OutputStream out = compression().wrapForOutput(compressed, magic)) {
      plain.getBytes(plain.readerIndex(), out, plain.readableBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Unpooled.wrappedBuffer(compressed.buffer().flip());
  }

  static BrokerException tooLarge(int maxBytes) {
    return new BrokerException(
        ErrorCode.MESSAGE_TOO_LARGE, "The batch decompresses to more than " + maxBytes + " bytes");
  }

  private static ByteBuf grown(ByteBuf full, int maxBytes) {
    if (full.capacity() >= maxBytes) {
      throw tooLarge(maxBytes);
    }
    int capacity = (int) Math.min(maxBytes, 2L * full.capacity());
    return Unpooled.wrappedBuffer(new byte[capacity]).clear().writeBytes(full);
  }

  private InputStream open(byte[] compressed, byte magic) throws IOException {
    return this == GZIP
        ? new GzipStream(compressed)
        : compression().wrapForInput(ByteBuffer.wrap(compressed), magic, BufferSupplier.NO_CACHING);
  }

  private Compression compression() {
    return Compression.of(label()).build();
  }

  private String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
