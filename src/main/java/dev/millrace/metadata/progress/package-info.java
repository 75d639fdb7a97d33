/**
 * How far a node and each of its replicas have come. It is kept apart from the logs and from the
 * metadata, so that an older copy of either can be recognised. Start at {@link
 * dev.millrace.metadata.progress.NodeProgress}.
 */
@NullMarked
package dev.millrace.metadata.progress;

import org.jspecify.annotations.NullMarked;
