/**
 * The schema registry's coordinator, which keeps subjects, versions and ids in one partition. It
 * parses no schema: the node that a client calls does that, on a worker.
 */
@NullMarked
package dev.millrace.registry;

import org.jspecify.annotations.NullMarked;
