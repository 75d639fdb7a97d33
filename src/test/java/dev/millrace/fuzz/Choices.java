package dev.millrace.fuzz;

import dev.millrace.testing.Batches;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The fuzzer's bytes, read from the front: a few that choose, then those to parse. */
public final class Choices {
  private final byte[] bytes;
  private int at;

  public Choices(byte[] bytes) {
    this.bytes = bytes;
  }

  /** An input that makes these choices, and has the payload as its rest. */
  public static byte[] seed(byte[] payload, int... choices) {
    byte[] head = new byte[choices.length];
    for (int i = 0; i < head.length; i++) {
      head[i] = (byte) choices[i];
    }
    return Batches.joined(head, payload);
  }

  public boolean hasMore() {
    return at < bytes.length;
  }

  /** From 0 to 255, and 0 past the end. */
  public int next() {
    return hasMore() ? bytes[at++] & 0xff : 0;
  }

  public int nextShort() {
    return next() << 8 | next();
  }

  public boolean flag() {
    return next() % 2 == 1;
  }

  public <T> T oneOf(T[] options) {
    return options[next() % options.length];
  }

  /** Fewer if the input ends first. */
  public byte[] take(int count) {
    int from = at;
    at += Math.min(count, bytes.length - at);
    return Arrays.copyOfRange(bytes, from, at);
  }

  /** The bytes in reads of these sizes, over and over. A size of 0 stands for 256. */
  public static List<byte[]> cut(byte[] bytes, byte[] sizes) {
    List<byte[]> reads = new ArrayList<>();
    for (var left = new Choices(bytes); left.hasMore(); ) {
      reads.add(left.take(1 + ((sizes[reads.size() % sizes.length] - 1) & 0xff)));
    }
    return reads;
  }

  public byte[] rest() {
    return take(bytes.length);
  }
}
