/**
 * One partition's batches on disk: segments, indexes, recovery and retention. See docs/storage.md.
 */
@NullMarked
package dev.millrace.log;

import org.jspecify.annotations.NullMarked;
