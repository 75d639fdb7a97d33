package dev.millrace.drill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file system in a file of its own, whose power can be cut. It needs root. */
final class Ext4Image implements AutoCloseable {
  private static final long BYTES = 4L << 30;

  private final Path image;
  private final Path folder;

  /** Makes the image in {@code scratch}, and mounts it. */
  Ext4Image(Path scratch) throws IOException {
    image = scratch.resolve("disk.img");
    folder = Files.createDirectory(scratch.resolve("disk"));
    try (var sparse = new RandomAccessFile(image.toFile(), "rw")) {
      sparse.setLength(BYTES);
    }
    run("mkfs.ext4", "-q", image.toString());
    mount();
  }

  Path folder() {
    return folder;
  }

  /** Shuts the file system down without a flush, so all that is only in the page cache is lost. */
  void cutPower() throws IOException {
    assertThat(run("findmnt", "-n", "-o", "SOURCE", "--mountpoint", folder.toString()))
        .as("the device to shut down is the image's")
        .isEqualTo(run("losetup", "-n", "-O", "NAME", "-j", image.toString()));
    run("xfs_io", "-x", "-c", "shutdown", folder.toString());
  }

  /** Call it once no process has a file open here. */
  void restorePower() throws IOException {
    close();
    mount();
  }

  @Override
  public void close() throws IOException {
    run("umount", folder.toString());
  }

  private void mount() throws IOException {
    run("mount", "-o", "loop", image.toString(), folder.toString());
  }

  private static String run(String... command) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.onExit().join().exitValue())
        .as("%s (needs root, e2fsprogs and xfsprogs): %s", String.join(" ", command), output)
        .isZero();
    return output;
  }
}
