package dev.millrace.pipe;

import dev.millrace.broker.pipe.PipeReport.Counts;
import dev.millrace.broker.pipe.PipeReport.LastError;
import dev.millrace.broker.pipe.PipeReport.State;
import org.jspecify.annotations.Nullable;

/**
 * One pipe's status on one node.
 *
 * @param id the definition's, which tells the pipe from an earlier one of the same name
 */
record PipeNodeStatus(String id, State state, Counts counts, @Nullable LastError lastError) {}
