/** Types that every layer shares: identities, errors, payloads, back-off and field encoding. */
@NullMarked
package dev.millrace.model;

import org.jspecify.annotations.NullMarked;
