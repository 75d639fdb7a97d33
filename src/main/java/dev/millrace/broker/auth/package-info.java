/**
 * Authentication of web clients ({@code WebAuthenticator}), and administration of users and ACLs
 * ({@code SecurityAdmin}).
 */
@NullMarked
package dev.millrace.broker.auth;

import org.jspecify.annotations.NullMarked;
