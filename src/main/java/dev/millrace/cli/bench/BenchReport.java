package dev.millrace.cli.bench;

import dev.millrace.cli.common.Table;
import dev.millrace.cli.common.Table.Amount;
import dev.millrace.cli.common.TextFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a benchmark measured.
 *
 * @param produce throughput and latency up to the acknowledgement by all in-sync replicas
 * @param endToEnd throughput and latency up to the arrival at a consumer
 */
public record BenchReport(
    int size, int partitions, @Nullable Long rate, Stats produce, Stats endToEnd) {

  public record Stats(
      long records,
      double seconds,
      long recordsPerSecond,
      long bytesPerSecond,
      Latency latencyMs) {}

  public record Latency(double p50, double p90, double p99, double p999, double max) {}

  Table table() {
    var table =
        new Table(
            "",
            "RECORDS",
            "RECORDS/S",
            "BYTES/S",
            "P50 MS",
            "P90 MS",
            "P99 MS",
            "P99.9 MS",
            "MAX MS");
    add(table, "produce", produce);
    add(table, "end to end", endToEnd);
    return table;
  }

  private static void add(Table table, String name, Stats stats) {
    Latency latency = stats.latencyMs();
    table.row(
        name,
        new Amount(TextFormat.number(stats.records())),
        new Amount(TextFormat.number(stats.recordsPerSecond())),
        Table.bytes(stats.bytesPerSecond()),
        ms(latency.p50()),
        ms(latency.p90()),
        ms(latency.p99()),
        ms(latency.p999()),
        ms(latency.max()));
  }

  private static Amount ms(double ms) {
    return new Amount(String.format(Locale.ROOT, "%.2f", ms));
  }
}
