package io.redishot.spring;

import io.redishot.RedisHot;
import io.redishot.json.JsonMapping;
import io.redishot.spring.writebehind.WriteBehind;
import io.redishot.transport.Transport;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.AnyNestedCondition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * A {@link RedisHot} on the application's {@link Transport}, on {@code redis-hot.url}, or on its
 * connection factory.
 */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
      "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration"
    })
@Conditional(RedisHotAutoConfiguration.HasServer.class)
@EnableConfigurationProperties(RedisHotProperties.class)
@Import(HealthConfiguration.class)
public final class RedisHotAutoConfiguration {
  RedisHotAutoConfiguration() {}

  @Bean
  @ConditionalOnProperty("redis-hot.url")
  OwnServer redisHotServer(RedisHotProperties properties, Environment environment) {
    return OwnServer.at(
        Objects.requireNonNull(properties.url()), OwnServer.Timeouts.of(environment));
  }

  @Bean
  @ConditionalOnMissingBean
  Transport redisHotTransport(
      ObjectProvider<OwnServer> own, ObjectProvider<RedisConnectionFactory> shared) {
    OwnServer server = own.getIfAvailable();
    return SpringTransport.of(server == null ? shared.getObject() : server.factory());
  }

  @Bean
  @ConditionalOnMissingBean
  JsonMapping redisHotJsonMapping(ApplicationContext context) {
    return ApplicationMapping.of(context);
  }

  @Bean
  BoardDefiner redisHotBoardDefiner(Transport transport, RedisHotProperties properties) {
    return new BoardDefiner(transport, properties);
  }

  // An event that came before its board's definition would create a default board.
  @Bean
  @ConditionalOnMissingBean
  @DependsOn("redisHotBoardDefiner")
  RedisHot redisHot(Transport transport, RedisHotProperties properties, JsonMapping mapping) {
    return new RedisHot(transport, properties.charset(), mapping);
  }

  @Bean
  WriteBehind redisHotWriteBehind(
      RedisHot hot,
      Transport transport,
      RedisHotProperties properties,
      ApplicationContext context) {
    return new WriteBehind(hot, transport, properties, context);
  }

  @Bean
  SharedWatches redisHotSharedWatches() {
    return new SharedWatches();
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.servlet.mvc.method.annotation.SseEmitter")
  static class WebConfiguration {
    @Bean
    ServerSentEvents redisHotServerSentEvents(SharedWatches watches, JsonMapping mapping) {
      return new ServerSentEvents(watches, mapping);
    }
  }

  static final class HasServer extends AnyNestedCondition {
    HasServer() {
      super(ConfigurationPhase.REGISTER_BEAN);
    }

    @ConditionalOnBean(RedisConnectionFactory.class)
    static final class Factory {}

    @ConditionalOnBean(Transport.class)
    static final class OwnTransport {}

    @ConditionalOnProperty("redis-hot.url")
    static final class Url {}
  }
}
