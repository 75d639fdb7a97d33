/** The cluster command. */
@NullMarked
package dev.millrace.cli.cluster;

import org.jspecify.annotations.NullMarked;
