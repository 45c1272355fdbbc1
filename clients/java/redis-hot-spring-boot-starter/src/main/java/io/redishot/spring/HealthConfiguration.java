package io.redishot.spring;

import io.redishot.RedisHot;
import io.redishot.spring.writebehind.WriteBehind;
import java.io.IOException;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The health indicator. Spring Boot 4 has moved its classes, and the condition that enables it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnExpression(
    "'${management.health.redis-hot.enabled:${management.health.defaults.enabled:true}}'.equalsIgnoreCase('true')")
class HealthConfiguration {
  @Bean
  HealthCheck redisHotHealthCheck(
      RedisHot hot, RedisHotProperties properties, WriteBehind writeBehind) {
    return new HealthCheck(hot, properties, writeBehind);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static class OnSpringBoot3 {
    @Bean
    @ConditionalOnMissingBean(name = "redisHotHealthIndicator")
    org.springframework.boot.actuate.health.HealthIndicator redisHotHealthIndicator(
        HealthCheck check) {
      return new org.springframework.boot.actuate.health.AbstractHealthIndicator(
          HealthCheck.FAILED) {
        @Override
        protected void doHealthCheck(org.springframework.boot.actuate.health.Health.Builder health)
            throws IOException {
          HealthReport report = check.run();
          health.status(report.status()).withDetails(report.details());
        }
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static class OnSpringBoot4 {
    @Bean
    @ConditionalOnMissingBean(name = "redisHotHealthIndicator")
    org.springframework.boot.health.contributor.HealthIndicator redisHotHealthIndicator(
        HealthCheck check) {
      return new org.springframework.boot.health.contributor.AbstractHealthIndicator(
          HealthCheck.FAILED) {
        @Override
        protected void doHealthCheck(
            org.springframework.boot.health.contributor.Health.Builder health) throws IOException {
          HealthReport report = check.run();
          health.status(report.status()).withDetails(report.details());
        }
      };
    }
  }
}
