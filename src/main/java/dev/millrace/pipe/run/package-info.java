/**
 * Moves one pipe's records on one node. A worker has a thread of its own, so all here may block
 * unless it says otherwise. After any failure a worker forgets what it holds and starts again from
 * the stored positions, just as it would after a crash.
 */
@NullMarked
package dev.millrace.pipe.run;

import org.jspecify.annotations.NullMarked;
