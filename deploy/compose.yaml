# One followspot on a Redis of its own:
#   FOLLOWSPOT_TOKEN=... docker compose -f deploy/compose.yaml up --build
services:
  followspot:
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve]
    environment:
      FOLLOWSPOT_TOKEN: ${FOLLOWSPOT_TOKEN:?set FOLLOWSPOT_TOKEN to a long random text}
      FOLLOWSPOT_INGEST_TOKEN: ${FOLLOWSPOT_INGEST_TOKEN:-}
      FOLLOWSPOT_VIEW_TOKEN: ${FOLLOWSPOT_VIEW_TOKEN:-}
      FOLLOWSPOT_NOTIFY: ${FOLLOWSPOT_NOTIFY:-}
      FOLLOWSPOT_ALLOW_HOST: followspot # the name by which other containers reach it
      FOLLOWSPOT_REDIS: redis://redis:6379/0
    ports: ["127.0.0.1:7768:7768"]
    depends_on:
      redis: {condition: service_healthy}
    restart: unless-stopped
    stop_grace_period: 20s
    read_only: true
    cap_drop: [ALL]

  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --save, ""]
    volumes: ["redis:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s, retries: 60}
    restart: unless-stopped

volumes:
  redis:
