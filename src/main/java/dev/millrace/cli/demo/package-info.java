/** The {@code demo} command: temporary nodes with sample traffic. Start at {@code DemoCommand}. */
@NullMarked
package dev.millrace.cli.demo;

import org.jspecify.annotations.NullMarked;
