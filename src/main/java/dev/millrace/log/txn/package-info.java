/** PLACEHOLDER. */
@NullMarked
package dev.millrace.log.txn;

import org.jspecify.annotations.NullMarked;
