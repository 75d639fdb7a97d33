package dev.millrace.net;

import dev.millrace.log.read.Slice;
import io.netty.channel.DefaultFileRegion;
import java.nio.channels.FileChannel;

/**
 * A slice of a segment for {@code sendfile}. When it is done, it unpins the file and leaves it
 * open.
 */
final class SliceFileRegion extends DefaultFileRegion {
  private final Slice slice;

  SliceFileRegion(FileChannel file, Slice slice) {
    super(file, slice.position(), slice.size());
    this.slice = slice;
  }

  @Override
  protected void deallocate() {
    slice.release();
  }
}
