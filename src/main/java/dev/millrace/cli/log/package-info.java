/** The commands that read a broker's files, with no broker. */
@NullMarked
package dev.millrace.cli.log;

import org.jspecify.annotations.NullMarked;
