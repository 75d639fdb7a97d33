/**
 * Opening a log after a clean stop or a crash, and inspecting one offline by the same rules. Start
 * at {@link dev.millrace.log.recovery.LogRecovery}.
 */
@NullMarked
package dev.millrace.log.recovery;

import org.jspecify.annotations.NullMarked;
