package dev.millrace.kafka.net;

import java.util.function.Function;
import java.util.function.LongConsumer;
import org.apache.kafka.common.message.ApiMessageType;
import org.jspecify.annotations.Nullable;

/** Reports how long one loop's requests took, without a look-up by name for each. */
public final class RequestTimes {
  private final Function<String, LongConsumer> meterOfCall;
  private final @Nullable LongConsumer[] byKey = new LongConsumer[Byte.MAX_VALUE];

  /** The meter of a call, such as "Produce", takes nanoseconds. */
  public RequestTimes(Function<String, LongConsumer> meterOfCall) {
    this.meterOfCall = meterOfCall;
  }

  void record(ApiMessageType call, long nanos) {
    LongConsumer meter = byKey[call.apiKey()];
    if (meter == null) {
      meter = meterOfCall.apply(call.name);
      byKey[call.apiKey()] = meter;
    }
    meter.accept(nanos);
  }
}
