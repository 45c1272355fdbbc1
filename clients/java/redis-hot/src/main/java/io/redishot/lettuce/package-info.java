/** The transport for Lettuce. */
@NullMarked
package io.redishot.lettuce;

import org.jspecify.annotations.NullMarked;
