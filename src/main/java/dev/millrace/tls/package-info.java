/** Certificates and keys from PEM files, followed as they change, for clients and among nodes. */
@NullMarked
package dev.millrace.tls;

import org.jspecify.annotations.NullMarked;
