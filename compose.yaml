# A server with the module, and `redis-hot sync` and the console beside it.
# docs/operating/deploying.md explains the variables.
name: redis-hot

x-image: &image
  build:
    context: .
    args:
      BASE: ${BASE:-redis:8}
  restart: unless-stopped

services:
  redis:
    <<: *image
    command: --appendonly yes --lazyfree-lazy-user-del yes
    # The server has no password, so only this machine may reach it.
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379
    volumes:
      - redis-data:/data

  sync:
    <<: *image
    command: redis-hot sync ${BOARDS:-products}
    # The account that owns /data, in the images of both Redis and Valkey.
    user: "999"
    environment:
      REDIS_URL: redis://redis:6379
      DATABASE_URL: ${DATABASE_URL:-sqlite:/data/hot.db}
    volumes:
      - sync-data:/data
    depends_on:
      - redis

  # The console. It runs only with `--profile web`.
  web:
    <<: *image
    profiles: [web]
    # Docker forwards the port to the container's own address, and the console then needs a password.
    command: redis-hot web --bind 0.0.0.0 --port 8080 ${WEB_OPTIONS:-}
    # As process 1, the console would ignore the signal to stop.
    init: true
    user: "999"
    environment:
      REDIS_URL: redis://redis:6379
      HOT_WEB_PASSWORD: ${HOT_WEB_PASSWORD:-}
    ports:
      - 127.0.0.1:${WEB_PORT:-8080}:8080
    depends_on:
      - redis

volumes:
  redis-data:
  sync-data:
