package dev.millrace.kafka.net;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.fuzz.Choices;
import dev.millrace.fuzz.Target;
import dev.millrace.kafka.protocol.ApiTable;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.kafka.protocol.ClientSession;
import dev.millrace.kafka.protocol.RequestContext;
import dev.millrace.kafka.protocol.RequestReader;
import dev.millrace.kafka.protocol.Socketless;
import dev.millrace.testing.AnyRequest;
import dev.millrace.testing.Wire;
import io.netty.buffer.Unpooled;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/**
 * A frame's header, and any API's body through {@link RequestReader}, against Kafka's own reading.
 */
public final class RequestParsingTarget implements Target {
  private final ApiTable apis = new ApiTable();
  private final ClientSession client = Socketless.client(false);
  private RequestContext call;
  private ApiMessage request;

  public RequestParsingTarget() {
    // Produce and Fetch have readers of their own, and older versions than Kafka's classes know.
    for (ApiType api : EnumSet.complementOf(EnumSet.of(ApiType.PRODUCE, ApiType.FETCH))) {
      if (api.isOwn()) {
        continue;
      }
      apis.add(
          api,
          ApiMessageType.fromApiKey(api.key()).newRequest().getClass(),
          (header, body) -> {
            call = header;
            request = body;
            return Promise.<ApiMessage>promise().future();
          });
    }
  }

  @Override
  public List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    for (ApiKeys key :
        List.of(
            ApiKeys.API_VERSIONS,
            ApiKeys.SASL_AUTHENTICATE,
            ApiKeys.JOIN_GROUP,
            ApiKeys.CREATE_TOPICS,
            ApiKeys.LIST_OFFSETS)) {
      for (short version : new short[] {key.oldestVersion(), key.latestVersion(false)}) {
        byte[] frame = Wire.frame(AnyRequest.of(key, version, Map.of()), version, 1);
        seeds.add(Arrays.copyOfRange(frame, Integer.BYTES, frame.length));
      }
    }
    return seeds;
  }

  @Override
  public void run(Choices input) {
    byte[] frame = input.rest();
    InFlightRequest exchange =
        Socketless.unlessMalformed(
            frame, bytes -> InFlightRequest.start(Unpooled.wrappedBuffer(bytes), client, apis));
    if (exchange == null) {
      return;
    }
    ApiMessageType type = ApiMessageType.fromApiKey(exchange.apiType().key());
    short version = call.version();
    if (version < type.lowestSupportedVersion() || version > type.highestSupportedVersion(false)) {
      assertEquals(ApiMessageType.API_VERSIONS, type);
      return;
    }
    var in = new ByteBufferAccessor(ByteBuffer.wrap(frame));
    var header = new RequestHeaderData(in, type.requestHeaderVersion(version));
    assertEquals(header.requestApiKey(), type.apiKey());
    assertEquals(header.requestApiVersion(), version);
    assertEquals(header.correlationId(), exchange.correlationId());
    assertEquals(Objects.toString(header.clientId(), ""), call.clientId());
    assertEquals(type.responseHeaderVersion(version) > 0, exchange.flexibleHeader());
    ApiMessage expected = type.newRequest();
    expected.read(in, version);
    if (!expected.equals(request)) {
      // A double that is not a number equals none, but prints the same.
      assertEquals(expected.toString(), request.toString());
    }
  }
}
