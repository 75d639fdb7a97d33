/**
 * Logins through an OpenID Connect provider, by the authorization code flow. Start at {@link
 * dev.millrace.security.oidc.OidcAuthenticator}.
 */
@NullMarked
package dev.millrace.security.oidc;

import org.jspecify.annotations.NullMarked;
