package dev.millrace.stream.table;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Supplier;

/** The meters of a node's key tables and views. Thread-safe. */
public final class ViewMeters {
  private final MeterRegistry registry;
  private final Counter builds;
  private final Counter rowsRead;
  private final Counter resets;

  ViewMeters(MeterRegistry registry) {
    this.registry = registry;
    builds = counter("millrace.view.table.builds", "Key tables that were begun from nothing");
    rowsRead = counter("millrace.view.rows.read", "Rows that readers read from key tables");
    resets = counter("millrace.view.resets", "Views that had to start over");
  }

  public void onReset() {
    resets.increment();
  }

  void onBuild() {
    builds.increment();
  }

  void onRowsRead(long rows) {
    rowsRead.increment((double) rows);
  }

  void gauge(String name, String description, Supplier<Number> value) {
    Gauge.builder(name, value).description(description).register(registry);
  }

  private Counter counter(String name, String description) {
    return Counter.builder(name).description(description).register(registry);
  }
}
