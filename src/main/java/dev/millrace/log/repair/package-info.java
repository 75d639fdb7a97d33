/**
 * Finding damage, and replacing it with another replica's batches. Start at {@link
 * dev.millrace.log.repair.LogRepairer}. See docs/storage.md.
 */
@NullMarked
package dev.millrace.log.repair;

import org.jspecify.annotations.NullMarked;
