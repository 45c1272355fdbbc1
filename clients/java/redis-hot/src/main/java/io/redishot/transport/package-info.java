/** What the client needs of a Redis library. */
@NullMarked
package io.redishot.transport;

import org.jspecify.annotations.NullMarked;
