# A server with the module, and `redis-hot sync` beside it. docs/operating/deploying.md explains the variables.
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

volumes:
  redis-data:
  sync-data:
