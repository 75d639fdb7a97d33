/** Users, their credentials and sessions, and ACLs, as the metadata holds them. */
@NullMarked
package dev.millrace.metadata.access;

import org.jspecify.annotations.NullMarked;
