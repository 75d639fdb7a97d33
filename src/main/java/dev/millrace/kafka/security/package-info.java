/** Logging in by SASL, and the calls that manage users and ACLs. */
@NullMarked
package dev.millrace.kafka.security;

import org.jspecify.annotations.NullMarked;
