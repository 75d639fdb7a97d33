package dev.millrace.kafka.net;

import dev.millrace.kafka.protocol.ApiType;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Records the latencies of one loop's requests, without looking up a meter by name for each. */
public final class RequestLatencies {
  private final Function<String, LongConsumer> meterOfApi;
  private final @Nullable LongConsumer[] meters = new LongConsumer[ApiType.values().length];

  /** The meter of an API, such as "Produce", takes nanoseconds. */
  public RequestLatencies(Function<String, LongConsumer> meterOfApi) {
    this.meterOfApi = meterOfApi;
  }

  @SuppressWarnings("EnumOrdinal") // Only an index.
  void record(ApiType api, long nanos) {
    LongConsumer meter = meters[api.ordinal()];
    if (meter == null) {
      meter = meterOfApi.apply(api.protocolName());
      meters[api.ordinal()] = meter;
    }
    meter.accept(nanos);
  }
}
