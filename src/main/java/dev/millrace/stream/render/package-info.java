/**
 * Turns stored batches into the JSON that subscribers receive. One read of a partition becomes a
 * {@link dev.millrace.stream.render.DecodedChunk}, which is split into {@link
 * dev.millrace.stream.render.RecordSpan}s. A span is decoded into {@link
 * dev.millrace.stream.render.DecodedRecord}s, which a {@link dev.millrace.stream.render.Selection}
 * filters and encodes as {@link dev.millrace.stream.render.RenderedRecords}. All of this runs on
 * workers, and does no I/O.
 */
@NullMarked
package dev.millrace.stream.render;

import org.jspecify.annotations.NullMarked;
