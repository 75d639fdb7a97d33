/** The sink that posts to an HTTP endpoint: see {@link dev.millrace.pipe.http.EndpointSink}. */
@NullMarked
package dev.millrace.pipe.http;

import org.jspecify.annotations.NullMarked;
