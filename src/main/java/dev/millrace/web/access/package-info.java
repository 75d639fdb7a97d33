/** The HTTP routes for rights, users, ACLs, and logins through an identity provider. */
@NullMarked
package dev.millrace.web.access;

import org.jspecify.annotations.NullMarked;
