redis-hot:
  boards:
    products:
      write-behind: tables
      definition:
        drain: true
        timezone: Europe/Lisbon
        signals:
          view: {kind: count, dedup: day, weight: 0.3}
          like: {kind: toggle, weight: 0.7}
        windows:
          today: {kind: calendar, period: day}

spring.datasource:
  url: jdbc:mariadb://127.0.0.1:3306/shop
  username: shop

server.address: 127.0.0.1
management.endpoint.health.show-details: always
