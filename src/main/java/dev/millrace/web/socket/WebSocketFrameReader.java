package dev.millrace.web.socket;

import com.google.common.base.Utf8;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Turns a client's bytes into messages, by RFC 6455. Netty's decoder has to close the socket on a
 * frame that is too large; this one skips the frame, so that the client gets an error and goes on.
 *
 * <pre>
 * byte 0: final bit, three reserved bits, opcode
 * byte 1: mask bit, length (126 or 127 if a longer one follows)
 * then:   the longer length, the mask, the payload
 * </pre>
 */
final class WebSocketFrameReader {
  static final int CONTINUATION = 0;
  static final int TEXT = 1;
  static final int BINARY = 2;
  static final int CLOSE = 8;
  static final int PING = 9;
  static final int PONG = 10;
  static final int PROTOCOL_ERROR = 1002;
  static final int INVALID_DATA = 1007;

  static final int FINAL = 0x80;
  static final int MAX_SHORT_LENGTH = 125;
  static final int TWO_BYTE_LENGTH = 126;
  static final int EIGHT_BYTE_LENGTH = 127;

  private static final byte[] EMPTY = {};
  private static final int MASK_BYTES = 4;

  /**
   * With {@code isTruncated}, the bytes are only the start of a message that was over the limit.
   */
  @SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
  record InboundMessage(byte[] bytes, boolean isText, boolean isTruncated) {}

  interface Listener {
    void onMessage(InboundMessage message);

    /** A further limit on a message's size, which may change while the socket is open. */
    default int currentLimitBytes() {
      return Integer.MAX_VALUE;
    }

    void onControl(int opcode, byte[] payload);

    /** Nothing more is read after this. {@code status} is the code to close with. */
    void onViolation(int status, String reason);
  }

  private final int maxMessageBytes;
  private final Listener listener;
  private final byte[] header = new byte[2 + Long.BYTES + MASK_BYTES];
  private int headerSize;
  private boolean inPayload;
  private long frameLength;
  private long frameRead;
  private byte[] control = EMPTY;
  private int messageOpcode = CONTINUATION;
  private byte[] message = EMPTY;
  private int messageSize;

  /** How many of a text message's bytes are known to be UTF-8. */
  private int validSize;

  private boolean isTruncated;
  private boolean broken;

  WebSocketFrameReader(int maxMessageBytes, Listener listener) {
    this.maxMessageBytes = maxMessageBytes;
    this.listener = listener;
  }

  void read(ByteBuffer input) {
    while (!broken && input.hasRemaining()) {
      if (inPayload) {
        readPayload(input);
      } else {
        readHeader(input.get());
      }
      if (!broken && inPayload && frameRead == frameLength) {
        endFrame();
      }
    }
  }

  /** The bytes received of an incomplete message. */
  int bufferedBytes() {
    return messageSize;
  }

  private void readHeader(byte next) {
    header[headerSize++] = next;
    if (headerSize < 2) {
      return;
    }
    int code = header[1] & 0x7f;
    int lengthBytes = code == EIGHT_BYTE_LENGTH ? Long.BYTES : code == TWO_BYTE_LENGTH ? 2 : 0;
    if (headerSize == 2) {
      checkHeader(code);
    } else if (headerSize == 2 + lengthBytes + MASK_BYTES) {
      frameLength = lengthBytes == 0 ? code : 0;
      for (int i = 0; i < lengthBytes; i++) {
        frameLength = frameLength << 8 | (header[2 + i] & 0xff);
      }
      require(frameLength >= 0, "A frame's length is negative");
      beginPayload();
    }
  }

  private void checkHeader(int lengthCode) {
    require((header[0] & 0x70) == 0, "No extension was agreed on");
    require(header[1] < 0, "A client must mask its frames");
    switch (opcode()) {
      case CLOSE, PING, PONG ->
          require(
              isFinal() && lengthCode <= MAX_SHORT_LENGTH,
              "A control frame must be short and whole");
      case TEXT, BINARY -> require(messageOpcode == CONTINUATION, "The last message has not ended");
      case CONTINUATION ->
          require(messageOpcode != CONTINUATION, "There is no message to continue");
      default -> require(false, "Unknown opcode");
    }
  }

  private void beginPayload() {
    inPayload = !broken;
    frameRead = 0;
    if (opcode() >= CLOSE) {
      control = frameLength == 0 ? EMPTY : new byte[(int) frameLength];
    } else if (opcode() != CONTINUATION) {
      messageOpcode = opcode();
    }
  }

  /** Memory grows with the bytes received, not with the length that the header claims. */
  private void readPayload(ByteBuffer input) {
    int count = (int) Math.min(input.remaining(), frameLength - frameRead);
    if (opcode() >= CLOSE) {
      unmask(input, control, (int) frameRead, count);
    } else {
      int room =
          isTruncated ? 0 : Math.min(maxMessageBytes, listener.currentLimitBytes()) - messageSize;
      int kept = Math.min(count, Math.max(room, 0));
      if (messageSize + kept > message.length) {
        long doubled = Math.min(2L * message.length, maxMessageBytes);
        message = Arrays.copyOf(message, (int) Math.max(messageSize + kept, doubled));
      }
      unmask(input, message, messageSize, kept);
      messageSize += kept;
      isTruncated |= kept < count;
      input.position(input.position() + count - kept);
      checkText(endOfWholeCharacters());
    }
    frameRead += count;
  }

  /** Text is checked as it arrives, so that a message that never ends is refused too. */
  private void checkText(int end) {
    if (messageOpcode == TEXT && !Utf8.isWellFormed(message, validSize, end - validSize)) {
      fail(INVALID_DATA, "A text message must be UTF-8");
    }
    validSize = end;
  }

  /** Leaves out a last character whose first byte promises more than has come. */
  private int endOfWholeCharacters() {
    for (int at = messageSize - 1; at >= Math.max(validSize, messageSize - 3); at--) {
      int first = message[at] & 0xff;
      if (first >= 0xc2 && first <= 0xf4) {
        int length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
        return at + length > messageSize ? at : messageSize;
      } else if ((first & 0xc0) != 0x80) {
        break;
      }
    }
    return messageSize;
  }

  private void unmask(ByteBuffer input, byte[] target, int at, int count) {
    input.get(target, at, count);
    int maskAt = headerSize - MASK_BYTES;
    int phase = (int) (frameRead & 3);
    for (int i = 0; i < count; i++) {
      target[at + i] ^= header[maskAt + ((phase + i) & 3)];
    }
  }

  private void endFrame() {
    inPayload = false;
    headerSize = 0;
    if (opcode() >= CLOSE) {
      listener.onControl(opcode(), control);
    } else if (isFinal()) {
      endMessage();
    }
  }

  private void endMessage() {
    if (!isTruncated) {
      checkText(messageSize);
    }
    byte[] bytes = messageSize == message.length ? message : Arrays.copyOf(message, messageSize);
    var whole = new InboundMessage(bytes, messageOpcode == TEXT, isTruncated);
    message = EMPTY;
    messageSize = 0;
    validSize = 0;
    messageOpcode = CONTINUATION;
    isTruncated = false;
    if (!broken) {
      listener.onMessage(whole);
    }
  }

  private int opcode() {
    return header[0] & 0x0f;
  }

  private boolean isFinal() {
    return (header[0] & FINAL) != 0;
  }

  private void require(boolean condition, String reason) {
    if (!condition) {
      fail(PROTOCOL_ERROR, reason);
    }
  }

  private void fail(int status, String reason) {
    if (!broken) {
      broken = true;
      listener.onViolation(status, reason);
    }
  }
}
