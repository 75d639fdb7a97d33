/** The records of the coordinator's log, and their bytes. */
@NullMarked
package dev.millrace.group.store;

import org.jspecify.annotations.NullMarked;
