/** The demo: throw-away nodes, with earthquakes flowing through them. */
@NullMarked
package dev.millrace.cli.demo;

import org.jspecify.annotations.NullMarked;
