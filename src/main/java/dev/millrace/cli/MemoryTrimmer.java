package dev.millrace.cli;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.lang.management.OperatingSystemMXBean;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Gives back memory that holds only garbage: once after the start, and then whenever a heap that
 * nobody has sized outgrows what is live.
 *
 * <p>By default the JVM may take a quarter of the machine. Far below that, G1 grows the heap
 * whenever pauses take 1% of the time, as they do in any replay, and shrinks it only at the end of
 * a concurrent cycle, which garbage alone never starts. A jar cannot set the flags that would stop
 * the growth, but it can turn on G1's periodic cycles for as long as the heap is too large.
 */
final class MemoryTrimmer {
  /** Lets the clients that waited for the start be answered before the full collection. */
  private static final long START_DELAY_MS = 300;

  /** A smaller heap is left alone, so that Kafka's clients, who need less, pay for no cycles. */
  private static final long MIN_TRIMMED_BYTES = 360 << 20;

  /** A cycle shrinks the heap until this much of it is free. The JVM's default is 70. */
  private static final String MAX_FREE_PERCENT = "50";

  /** A single node's heap is smaller than this after its start, and a cluster node's is not. */
  private static final long MAX_IDLE_BYTES = 64 << 20;

  private static final long IDLE_CHECK_MS = 200;
  private static final long CHECK_MS = 25;

  /** If the heap has not shrunk by this time, it is needed. */
  private static final long MAX_TRIM_MS = 3000;

  /** G1 skips a periodic cycle while the machine's load average is above this. */
  private static final double NO_LOAD = 0.01;

  private final HotSpotDiagnosticMXBean jvm =
      ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
  private final OperatingSystemMXBean machine = ManagementFactory.getOperatingSystemMXBean();

  /** Read before any flag is set here. */
  private final boolean isHeapLeftToUs = hasDefaultHeapFlags();

  private boolean isTimerOn;

  private MemoryTrimmer() {}

  static void start() {
    var thread = new Thread(MemoryTrimmer::run, "millrace-memory-trimmer");
    thread.setDaemon(true);
    thread.start();
  }

  private static void run() {
    try {
      Thread.sleep(START_DELAY_MS);
      System.gc();
      // It is made only when it is needed, since it loads the JVM's management classes.
      MemoryTrimmer trimmer = heapBytes() > MAX_IDLE_BYTES ? new MemoryTrimmer() : null;
      if (trimmer != null) {
        trimmer.shrinkIdleHeap();
      }
      trimNativeHeap();
      while (heapBytes() < MIN_TRIMMED_BYTES / 2) {
        Thread.sleep(IDLE_CHECK_MS);
      }
      Objects.requireNonNullElseGet(trimmer, MemoryTrimmer::new).keepHeapSmall();
    } catch (InterruptedException | IllegalArgumentException | LinkageError notHotSpot) {
      // The heap is left to the JVM.
    }
  }

  /** Loading and compiling classes leaves a fifth of an idle node's memory unused. */
  private static void trimNativeHeap() {
    try {
      DiagnosticCommands.execute("System.trim_native_heap");
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unsupported) {
      // Only recent JVMs on Linux have the command.
    }
  }

  /** An idle node's garbage would in time touch all the free heap that G1 keeps. */
  private void shrinkIdleHeap() {
    if (isHeapLeftToUs) {
      String usual = jvm.getVMOption("MaxHeapFreeRatio").getValue();
      jvm.setVMOption("MaxHeapFreeRatio", jvm.getVMOption("MinHeapFreeRatio").getValue());
      System.gc();
      jvm.setVMOption("MaxHeapFreeRatio", usual);
    }
  }

  private void keepHeapSmall() throws InterruptedException {
    if (!isHeapLeftToUs) {
      return;
    }
    jvm.setVMOption("MaxHeapFreeRatio", MAX_FREE_PERCENT);
    for (long neededBytes = 0; ; neededBytes = shrinkHeap()) {
      awaitHeapAbove(neededBytes > MIN_TRIMMED_BYTES ? neededBytes * 3 / 2 : MIN_TRIMMED_BYTES);
    }
  }

  /**
   * G1 takes up to a second to notice that its timer is on, in which a replay touches hundreds of
   * megabytes. So on a busy machine the timer keeps running, and the load holds the cycles back.
   */
  private void awaitHeapAbove(long bytes) throws InterruptedException {
    jvm.setVMOption("G1PeriodicGCSystemLoadThreshold", String.valueOf(NO_LOAD));
    while (heapBytes() <= bytes) {
      setTimer(machine.getSystemLoadAverage() > 10 * NO_LOAD);
      Thread.sleep(isTimerOn ? CHECK_MS : IDLE_CHECK_MS);
    }
  }

  /** Returns the heap's size after that. */
  private long shrinkHeap() throws InterruptedException {
    jvm.setVMOption("G1PeriodicGCSystemLoadThreshold", "0");
    setTimer(true);
    long before = 0;
    long size = heapBytes();
    for (long waited = 0; size >= before && waited < MAX_TRIM_MS; waited += CHECK_MS) {
      Thread.sleep(CHECK_MS);
      before = size;
      size = heapBytes();
    }
    return size;
  }

  private void setTimer(boolean isOn) {
    if (isOn != isTimerOn) {
      isTimerOn = isOn;
      jvm.setVMOption("G1PeriodicGCInterval", String.valueOf(isOn ? CHECK_MS : 0));
    }
  }

  private static long heapBytes() {
    return Runtime.getRuntime().totalMemory();
  }

  private boolean hasDefaultHeapFlags() {
    return Boolean.parseBoolean(jvm.getVMOption("UseG1GC").getValue())
        && Stream.of(
                "MaxHeapSize",
                "MinHeapSize",
                "InitialHeapSize",
                "MaxRAMPercentage",
                "MinHeapFreeRatio",
                "MaxHeapFreeRatio",
                "G1PeriodicGCInterval",
                "G1PeriodicGCSystemLoadThreshold",
                "G1PeriodicGCInvokesConcurrent")
            .map(flag -> jvm.getVMOption(flag).getOrigin())
            .allMatch(
                origin -> origin == VMOption.Origin.DEFAULT || origin == VMOption.Origin.ERGONOMIC);
  }
}
