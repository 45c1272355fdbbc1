/** The transport for Jedis. */
@NullMarked
package io.redishot.jedis;

import org.jspecify.annotations.NullMarked;
