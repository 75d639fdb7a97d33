package dev.millrace.config;

/**
 * One field of a pipe's definition, before it is understood.
 *
 * @param written the text before variables were expanded, which is the only one that may be shown
 * @param source where to go to change it; empty if it came in a request
 */
public record PipeField(String text, String written, String source) {
  /** Omits the expanded text, which may be a password. */
  @Override
  public String toString() {
    return written;
  }
}
