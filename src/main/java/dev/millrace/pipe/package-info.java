/**
 * Pipes, which connect topics to tables, files and other applications. Each node runs every pipe as
 * a member of that pipe's consumer group. This package keeps the list, and answers for it.
 */
@NullMarked
package dev.millrace.pipe;

import org.jspecify.annotations.NullMarked;
