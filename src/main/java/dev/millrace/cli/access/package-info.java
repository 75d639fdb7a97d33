/**
 * The commands for users ({@code UserCommand}), ACLs ({@code AclCommand}) and tokens ({@code
 * TokenCommand}).
 */
@NullMarked
package dev.millrace.cli.access;

import org.jspecify.annotations.NullMarked;
