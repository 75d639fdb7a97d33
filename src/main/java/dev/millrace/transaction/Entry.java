package dev.millrace.transaction;

import org.jspecify.annotations.Nullable;

/** One record of the coordinator's log. A null standing forgets the id. */
record Entry(String transactionalId, @Nullable Standing standing) {}
