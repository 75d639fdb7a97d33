package dev.millrace.fuzz;

import java.util.Arrays;

/** What a disk, or a person, may do to a file. */
public enum Harm {
  FLIP,
  ZERO,
  /** Cuts it short, or adds zeros. */
  RESIZE,
  /** Puts bytes of the file in a second place, as a misdirected write does. */
  COPY,
  DELETE;

  /** Returns a changed copy, or null if the file is gone. */
  public byte[] apply(byte[] file, Choices input) {
    int at = (int) ((long) input.nextShort() * (1 + file.length / 65_536) % (file.length + 1));
    int count = Math.min(input.next(), file.length - at);
    byte[] changed = file.clone();
    switch (this) {
      case FLIP -> {
        for (int i = 0; i < Math.min(count, 1 + count % 8); i++) {
          changed[at + i] ^= (byte) input.next();
        }
      }
      case ZERO -> Arrays.fill(changed, at, at + count, (byte) 0);
      case RESIZE -> changed = Arrays.copyOf(file, count % 2 == 0 ? at : file.length + count);
      case COPY ->
          System.arraycopy(file, input.nextShort() % (file.length - count + 1), changed, at, count);
      case DELETE -> changed = null;
    }
    return changed;
  }
}
