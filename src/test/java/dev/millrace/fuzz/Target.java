package dev.millrace.fuzz;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Some parsers, and what must hold of them whatever they are given. */
public interface Target {
  /** Sound inputs, made by the real writers, for the fuzzer to change. */
  List<byte[]> seeds() throws IOException;

  /** Anything that it throws is a finding. */
  void run(Choices input) throws IOException;

  /** An input's first byte chooses the part. */
  static Target anyOf(Target... parts) {
    return new Target() {
      @Override
      public List<byte[]> seeds() throws IOException {
        List<byte[]> all = new ArrayList<>();
        for (int part = 0; part < parts.length; part++) {
          for (byte[] seed : parts[part].seeds()) {
            all.add(Choices.seed(seed, part));
          }
        }
        return all;
      }

      @Override
      public void run(Choices input) throws IOException {
        input.oneOf(parts).run(input);
      }
    };
  }
}
