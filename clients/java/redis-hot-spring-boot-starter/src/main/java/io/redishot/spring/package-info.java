/** The client in Spring Boot. */
@NullMarked
package io.redishot.spring;

import org.jspecify.annotations.NullMarked;
