/** The commands that manage users and ACLs, and make tokens. */
@NullMarked
package dev.millrace.cli.access;

import org.jspecify.annotations.NullMarked;
