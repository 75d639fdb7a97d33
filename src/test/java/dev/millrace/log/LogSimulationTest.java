package dev.millrace.log;

import java.io.IOException;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** A failure names its seed, and {@code new LogSimulation(seed)} replays it. */
class LogSimulationTest {
  @Property(tries = 800, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void theLogAgreesWithItsModelThroughCrashesAndAFullDisk(@ForAll long seed) throws IOException {
    new LogSimulation(seed).run(200);
  }

  @Property(tries = 500, seed = "2", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void compactionKeepsWhatItMustThroughCrashesAndAFullDisk(@ForAll long seed) throws IOException {
    new CompactionSimulation(seed).run(300);
  }
}
