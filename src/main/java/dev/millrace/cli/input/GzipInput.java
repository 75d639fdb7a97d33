package dev.millrace.cli.input;

import com.google.common.io.CountingInputStream;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Unpacks gzip to the input's end. The JDK's stream alone may stop sooner, and not say so. */
final class GzipInput extends GZIPInputStream {
  private static final int TRAILER_BYTES = 8;

  private final CountingInputStream packed;
  private long countAtFill;

  private GzipInput(CountingInputStream packed) throws IOException {
    super(
        new FilterInputStream(packed) {
          /** Or a pipe that pauses between two joined files would be taken to end there. */
          @Override
          public int available() {
            return 1;
          }
        },
        64 << 10);
    this.packed = packed;
  }

  /** The input as it is, unless it begins with gzip's magic number. */
  static InputStream unpackIfGzip(InputStream input) throws IOException {
    var in = new PushbackInputStream(input, 2);
    int first = in.read();
    int second = first == (GZIP_MAGIC & 0xff) ? in.read() : -1;
    for (int next : new int[] {second, first}) {
      if (next >= 0) {
        in.unread(next);
      }
    }
    try {
      return second == GZIP_MAGIC >> 8 ? new GzipInput(new CountingInputStream(in)) : in;
    } catch (EOFException | ZipException damage) {
      throw new InvalidInputException(1, explain(damage));
    }
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    int count;
    try {
      count = super.read(target, from, length);
    } catch (EOFException | ZipException damage) {
      throw new IOException(explain(damage), damage);
    }
    if (count < 0 && inf.getRemaining() + packed.getCount() - countAtFill > TRAILER_BYTES) {
      throw new IOException("something else follows the gzip data");
    }
    return count;
  }

  @Override
  protected void fill() throws IOException {
    super.fill();
    countAtFill = packed.getCount();
  }

  private static String explain(IOException damage) {
    return damage instanceof EOFException
        ? "the gzip data is cut short"
        : "the gzip data is damaged (" + damage.getMessage() + ")";
  }
}
