package dev.millrace.broker.audit;

import static dev.millrace.disk.ChecksummedFrame.Field.BODY;
import static dev.millrace.disk.ChecksummedFrame.Field.CHECKSUM;
import static dev.millrace.disk.ChecksummedFrame.Field.VERSION;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.Disk;
import dev.millrace.model.StartupException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file of the entries that the topic could not take before the node stopped. All may block. */
public record UnwrittenEntries(Disk disk, Path dataFolder) {
  private static final Logger LOG = LoggerFactory.getLogger(UnwrittenEntries.class);
  private static final ChecksummedFrame FRAME =
      ChecksummedFrame.of(CHECKSUM, VERSION, BODY).withVersion(1, StartupException::laterFormat);

  /** A damaged file is set aside, since its lines can still be read by eye. */
  public List<byte[]> load() throws IOException {
    if (!disk.exists(file())) {
      return List.of();
    }
    byte[] lines = FRAME.read(disk.readAll(file()), 0, file(), ChecksummedFrame::toArray);
    if (lines == null) {
      Path aside = dataFolder.resolve(file().getFileName() + ".damaged");
      disk.move(file(), aside);
      LOG.warn("Audit entries from before the last stop are damaged, and were left in {}", aside);
      return List.of();
    }
    return new String(lines, UTF_8).lines().map(line -> line.getBytes(UTF_8)).toList();
  }

  void save(List<byte[]> entries) throws IOException {
    if (entries.isEmpty()) {
      disk.delete(file());
      return;
    }
    var lines = new ByteArrayOutputStream();
    for (byte[] entry : entries) {
      lines.writeBytes(entry);
      lines.write('\n');
    }
    disk.replace(file(), FRAME.wrap(lines.toByteArray()));
  }

  private Path file() {
    return dataFolder.resolve("audit.unwritten");
  }
}
