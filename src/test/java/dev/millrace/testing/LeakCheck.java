package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.netty.buffer.ByteBufAllocator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails a test class after which Netty reports a buffer that was never released. JUnit applies it
 * to every class, and the logging setup for tests hands it the reports.
 */
public final class LeakCheck implements AfterAllCallback {
  private static final Queue<String> REPORTS = new ConcurrentLinkedQueue<>();

  /** Named in logback-test.xml. */
  public static final class Reports extends AppenderBase<ILoggingEvent> {
    @Override
    protected void append(ILoggingEvent event) {
      REPORTS.add(event.getFormattedMessage());
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    // At the very end of the class, when its brokers have been closed.
    AutoCloseable check = () -> assertThat(collect()).as("Netty's leak reports").isEmpty();
    context.getStore(ExtensionContext.Namespace.GLOBAL).put(context.getUniqueId(), check);
  }

  /** Netty notices a leak once the buffer has been collected and another is allocated. */
  static List<String> collect() {
    System.gc();
    ByteBufAllocator.DEFAULT.directBuffer(1).release();
    return Stream.generate(REPORTS::poll).takeWhile(Objects::nonNull).toList();
  }
}
