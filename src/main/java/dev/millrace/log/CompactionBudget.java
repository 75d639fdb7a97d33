package dev.millrace.log;

import dev.millrace.model.Workers;

/**
 * What a pass of compaction may use.
 *
 * @param keyBytes memory for keys. With more keys than fit, it takes several passes
 * @param stepBytes about how much one job of a worker reads
 */
public record CompactionBudget(Workers workers, int keyBytes, int stepBytes) {}
