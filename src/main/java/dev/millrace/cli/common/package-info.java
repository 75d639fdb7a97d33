/** What commands share: reaching a broker, writing for people and for programs, and failing. */
@NullMarked
package dev.millrace.cli.common;

import org.jspecify.annotations.NullMarked;
