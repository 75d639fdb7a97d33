package dev.millrace.config;

/**
 * One field of a pipe's definition, before it is parsed.
 *
 * @param written the text before variables were expanded, which is the only one that may be shown
 * @param source where it was set; empty if it came in a request
 */
public record PipeField(String text, String written, String source) {
  /** Omits the expanded text, which may be a password. */
  @Override
  public String toString() {
    return written;
  }
}
