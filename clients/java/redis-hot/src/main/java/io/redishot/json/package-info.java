/** How the application's own classes become JSON, and are read from it. */
@NullMarked
package io.redishot.json;

import org.jspecify.annotations.NullMarked;
