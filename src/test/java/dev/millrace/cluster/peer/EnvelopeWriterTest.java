package dev.millrace.cluster.peer;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class EnvelopeWriterTest {
  private final EmbeddedChannel channel = new EmbeddedChannel();
  private final EnvelopeWriter writer = new EnvelopeWriter(channel, false);
  private final List<String> released = new ArrayList<>();

  @Test
  void smallPayloadsLeaveInOneBufferWithTheHead() throws IOException {
    assertThat(writer.write(envelope("one", "two")).isSuccess()).isTrue();

    ByteBuf frame = channel.readOutbound();
    assertThat(frame.readInt()).isEqualTo(10);
    assertThat(frame.toString(US_ASCII)).isEqualTo("headonetwo");
    frame.release();
    assertThat(channel.outboundMessages()).isEmpty();
    assertThat(released).containsExactly("one", "two");
  }

  @Test
  void aPayloadThatCannotBeReadLeavesNoPartOfAFrameAndNothingHeld() {
    assertThatThrownBy(() -> writer.write(envelope("one", "unreadable", "two")))
        .hasMessage("bad sector");

    assertThat(channel.outboundMessages()).isEmpty();
    assertThat(channel.isOpen()).isTrue();
    assertThat(released).containsExactly("one", "unreadable", "two");
  }

  private EncodedEnvelope envelope(String... texts) {
    return new EncodedEnvelope(
        Unpooled.wrappedBuffer("head".getBytes(US_ASCII)),
        List.of(texts).stream().map(this::payload).toList());
  }

  private Payload payload(String text) {
    return new Payload() {
      @Override
      public int size() {
        return text.length();
      }

      @Override
      public void copyTo(ByteBuf target) throws IOException {
        if (text.equals("unreadable")) {
          throw new IOException("bad sector");
        }
        target.writeCharSequence(text, US_ASCII);
      }

      @Override
      public void release() {
        released.add(text);
      }
    };
  }
}
