package io.redishot.spring;

import io.redishot.RedisHot;
import io.redishot.transport.Transport;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** A {@link RedisHot} on the application's connection factory, or on its own {@link Transport}. */
@AutoConfiguration(after = DataRedisAutoConfiguration.class)
@ConditionalOnBean(RedisConnectionFactory.class)
@EnableConfigurationProperties(RedisHotProperties.class)
public final class RedisHotAutoConfiguration {
  RedisHotAutoConfiguration() {}

  @Bean
  @ConditionalOnMissingBean
  Transport redisHotTransport(RedisConnectionFactory factory) {
    return SpringTransport.of(factory);
  }

  @Bean
  BoardDefiner redisHotBoardDefiner(Transport transport, RedisHotProperties properties) {
    return new BoardDefiner(transport, properties);
  }

  // An event that came before its board's definition would create a default board.
  @Bean
  @ConditionalOnMissingBean
  @DependsOn("redisHotBoardDefiner")
  RedisHot redisHot(Transport transport, RedisHotProperties properties) {
    return new RedisHot(transport, properties.charset());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(HealthIndicator.class)
  @ConditionalOnBean(RedisConnectionFactory.class)
  @ConditionalOnEnabledHealthIndicator("redis-hot")
  static class HealthConfiguration {
    @Bean
    @ConditionalOnMissingBean(name = "redisHotHealthIndicator")
    HealthIndicator redisHotHealthIndicator(RedisHot hot, RedisHotProperties properties) {
      return new RedisHotHealthIndicator(hot, properties);
    }
  }
}
