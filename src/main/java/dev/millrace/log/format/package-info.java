/**
 * The files in a log's folder: their names, their byte layouts, and the order of writes and fsyncs
 * that keeps each safe through a crash. Start at {@link dev.millrace.log.format.LogFolder}.
 * docs/storage.md lists the files.
 */
@NullMarked
package dev.millrace.log.format;

import org.jspecify.annotations.NullMarked;
