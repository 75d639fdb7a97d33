package dev.millrace.record;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/**
 * Decompresses a client's gzip data. The JDK's stream calls itself once for each empty member, so a
 * few thousand of those in a row would overflow the stack.
 */
public final class GzipStream extends GZIPInputStream {
  private static final int BUFFER_BYTES = 8 << 10;
  private static final int MAX_EMPTY_MEMBERS = 200;

  private int depth;

  public GzipStream(byte[] compressed) throws IOException {
    super(new ByteArrayInputStream(compressed), BUFFER_BYTES);
  }

  @Override
  public int read(byte[] target, int at, int length) throws IOException {
    if (depth > MAX_EMPTY_MEMBERS) {
      throw new ZipException("Over " + MAX_EMPTY_MEMBERS + " empty members in a row");
    }
    depth++;
    try {
      return super.read(target, at, length);
    } finally {
      depth--;
    }
  }
}
