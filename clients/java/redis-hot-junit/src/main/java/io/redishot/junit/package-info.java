/** A real server with the module, for the application's tests. */
@NullMarked
package io.redishot.junit;

import org.jspecify.annotations.NullMarked;
