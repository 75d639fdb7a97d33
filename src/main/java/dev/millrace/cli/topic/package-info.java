/** The topic command. */
@NullMarked
package dev.millrace.cli.topic;

import org.jspecify.annotations.NullMarked;
