# Three workers and two gateways behind nginx, on one Kafka broker, one Redis and one PostgreSQL:
#   FOLLOWSPOT_TOKEN=... docker compose -f deploy/compose.kafka.yaml up --build
# One broker keeps one copy of the log. To outlive a disk, point FOLLOWSPOT_KAFKA at a cluster of three.
x-followspot: &followspot
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    FOLLOWSPOT_TOKEN: ${FOLLOWSPOT_TOKEN:?set FOLLOWSPOT_TOKEN to a long random text}
    FOLLOWSPOT_INGEST_TOKEN: ${FOLLOWSPOT_INGEST_TOKEN:-}
    FOLLOWSPOT_VIEW_TOKEN: ${FOLLOWSPOT_VIEW_TOKEN:-}
    FOLLOWSPOT_NOTIFY: ${FOLLOWSPOT_NOTIFY:-}
    FOLLOWSPOT_ALLOW_HOST: balancer,gateway,worker # the names by which other containers reach them
    FOLLOWSPOT_REDIS: redis://redis:6379/0
    FOLLOWSPOT_ARCHIVE: postgresql://followspot:${POSTGRES_PASSWORD:-followspot}@postgres/followspot
    FOLLOWSPOT_KAFKA: kafka://kafka:9092
    FOLLOWSPOT_EVENTS_TOPIC: agent-events
    FOLLOWSPOT_PUBLIC_URL: http://localhost:7768
    FOLLOWSPOT_PORT: "7769" # a worker serves health and metrics only on a port other than the default
  depends_on:
    kafka: {condition: service_healthy}
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 20s
  read_only: true
  cap_drop: [ALL]

services:
  worker:
    <<: *followspot
    command: [worker]
    deploy: {replicas: 3}

  gateway:
    <<: *followspot
    command: [gateway]
    deploy: {replicas: 2}

  balancer:
    image: nginx:1.28
    volumes: ["./balancer.conf:/etc/nginx/conf.d/default.conf:ro"]
    ports: ["127.0.0.1:7768:7768"]
    depends_on:
      gateway: {condition: service_healthy}
    restart: unless-stopped

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      retries: 12
    restart: unless-stopped

  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --save, ""]
    volumes: ["redis:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s, retries: 60}
    restart: unless-stopped

  postgres: # like Redis, it can be reached only by these containers
    image: postgres:17
    environment:
      POSTGRES_USER: followspot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-followspot}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, --host, 127.0.0.1, --username, followspot], interval: 2s, retries: 60}
    restart: unless-stopped

volumes:
  kafka:
  postgres:
  redis:
