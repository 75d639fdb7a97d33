package dev.millrace.web.socket;

/** The sending side of one WebSocket, as its session and subscriptions use it. */
interface SocketOutput {
  /** After false, the session is resumed when there is room. */
  boolean hasRoom();

  /** Whether this loop's connections hold so much memory that clients should not pipeline. */
  boolean isUnderMemoryPressure();

  /** Sends a response even if the socket is full, in which case further requests are held back. */
  void respond(byte[] json);

  /** Call only when there is room. */
  void sendRecords(RecordsMessage message);

  /** Closes the socket with status 1008. */
  void closeForPolicyViolation(String reason);
}
