/** Small tools that the parts of a log share. They know nothing of segments or batches. */
@NullMarked
package dev.millrace.log.util;

import org.jspecify.annotations.NullMarked;
