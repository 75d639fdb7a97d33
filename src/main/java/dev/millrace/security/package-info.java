/**
 * Authentication ({@code PasswordAuthenticator}, {@code TokenAuthenticator}) and authorization
 * ({@code Authorizer}). Nothing here depends on a wire protocol.
 */
@NullMarked
package dev.millrace.security;

import org.jspecify.annotations.NullMarked;
