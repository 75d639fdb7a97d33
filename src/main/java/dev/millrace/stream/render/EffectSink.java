package dev.millrace.stream.render;

/** Takes what a reader is to be sent, in order. */
public interface EffectSink {
  /** {@code position} is where the reader would resume to be sent this again. */
  void add(long position, DecodedRecord record, Effect effect);

  /** The filter could not be evaluated on the record at this offset. */
  void addUnevaluated(long position);
}
