redis-hot:
  boards:
    products:
      definition:
        timezone: Europe/Lisbon
        signals:
          view: {kind: count, dedup: day, weight: 0.3}
          like: {kind: toggle, weight: 0.7}
        windows:
          today: {kind: calendar, period: day}

server.address: 127.0.0.1
management.endpoint.health.show-details: always
