/** A typed client for the redis-hot module. Start at {@link io.redishot.RedisHot}. */
@NullMarked
package io.redishot;

import org.jspecify.annotations.NullMarked;
