# Deuce on the cluster backend, with a container for each service: `docker compose up`.
# A setting without a value is taken from the shell or from `.env`. See docs/operations.md.
name: deuce

x-confined: &confined
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}
  stop_grace_period: 35s
  depends_on:
    secrets: {condition: service_completed_successfully}

x-settings: &settings
  DEUCE_KEYS_DIR: /secrets
  DEUCE_METRICS_LISTEN: 0.0.0.0:9090
  DEUCE_PUBLIC_URL: ${DEUCE_PUBLIC_URL:-http://localhost:8080}
  DEUCE_LOG:
  DEUCE_LOG_FORMAT:
  DEUCE_OTLP_ENDPOINT:
  DEUCE_OTLP_HEADER:
  DEUCE_TRACE_RATIO:

x-process: &process
  <<: *confined
  image: deuce:local
  pull_policy: never
  healthcheck: {test: [CMD, deuce-ready], interval: 5s, timeout: 5s, start_period: 5m}

# A service waits for its databases itself, so nothing here orders them.
x-service: &service
  <<: *process
  entrypoint: [bash, -c, 'source /secrets/urls && exec deuce "$$@"', deuce]
  environment: *settings
  volumes: ["services-secrets:/secrets:ro"]
  networks: [default, databases]

x-database: &database
  <<: *confined
  networks: [databases]

services:
  gateway:
    <<: *process
    command: [serve, gateway]
    environment:
      <<: *settings
      DEUCE_UPSTREAM: "member=http://member:8080,court=http://court:8080,\
        partner-request=http://partner-request:8080,wallet=http://wallet:8080,\
        bulletin=http://bulletin:8080,ingestion=http://ingestion:8080"
      DEUCE_RATE_LIMIT:
      DEUCE_TRUSTED_PROXIES:
    # Writable, for `deuce keys rotate`.
    volumes: ["gateway-secrets:/secrets"]
    ports: ["${DEUCE_PUBLISH:-127.0.0.1:8080}:8080"]

  member:
    <<: *service
    command: [serve, member]
    environment:
      <<: *settings
      DEUCE_UPSTREAM: bulletin=http://bulletin:8080
      DEUCE_ADMIN_EMAIL:
      DEUCE_ADMIN_PASSWORD:

  court:
    <<: *service
    command: [serve, court]

  partner-request:
    <<: *service
    command: [serve, partner-request]

  wallet:
    <<: *service
    command: [serve, wallet]

  bulletin:
    <<: *service
    command: [serve, bulletin]
    environment:
      <<: *settings
      DEUCE_UPSTREAM: member=http://member:8080
      DEUCE_SMTP_URL:
      DEUCE_MAIL_FROM:

  ingestion:
    <<: *service
    command: [serve, ingestion]
    environment:
      <<: *settings
      DEUCE_UPSTREAM: "member=http://member:8080,court=http://court:8080,\
        wallet=http://wallet:8080,bulletin=http://bulletin:8080"
      DEUCE_IMPORT_BATCH:
      DEUCE_IMPORT_CONCURRENCY:
      DEUCE_IMPORT_SKIP:

  # Builds the image that the others use, and makes the keys and passwords on the first start.
  secrets:
    build: {context: ., dockerfile: deploy/Dockerfile}
    image: deuce:local
    pull_policy: build
    user: root
    network_mode: none
    entrypoint: [deuce-compose-secrets, /secrets]
    environment:
      MONGODB_ADDRESS: mongodb:27017
      REDIS_ADDRESS: redis:6379
      POSTGRES_ADDRESS: postgres:5432
    volumes:
      - gateway-secrets:/secrets/gateway
      - services-secrets:/secrets/services
      - mongodb-secrets:/secrets/mongodb
      - redis-secrets:/secrets/redis
      - postgres-secrets:/secrets/postgres

  mongodb:
    <<: *database
    image: docker.io/library/mongo:7.0
    user: mongodb
    entrypoint: [bash, /scripts/start-mongodb, --bind_ip, 0.0.0.0, --dbpath, /data/db]
    environment: {HOME: /tmp, PASSWORD_FILE: /secrets/password}
    volumes:
      - mongodb:/data/db
      - mongodb-secrets:/secrets:ro
      - &scripts ./k8s/overlays/bundled/scripts:/scripts:ro,z
    healthcheck:
      test: [CMD, bash, /scripts/prepare-mongodb, "127.0.0.1:27017"]
      interval: 10s
      timeout: 30s
      start_period: 2m

  redis:
    <<: *database
    image: docker.io/library/redis:8
    user: redis
    entrypoint: [bash, /scripts/start-redis, --bind, 0.0.0.0, --dir, /data]
    environment: {PASSWORD_FILE: /secrets/password}
    volumes: ["redis:/data", "redis-secrets:/secrets:ro", *scripts]
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH=$$(cat "$$PASSWORD_FILE") redis-cli -h 127.0.0.1 ping | grep PONG']
      interval: 5s
      start_period: 2m

  postgres:
    <<: *database
    image: docker.io/library/postgres:18
    user: postgres
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, max_connections=200]
    environment: {POSTGRES_USER: deuce, POSTGRES_PASSWORD_FILE: /secrets/password}
    volumes: ["postgres:/var/lib/postgresql", "postgres-secrets:/secrets:ro"]
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    shm_size: 256m
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, deuce]
      interval: 5s
      start_period: 2m

networks:
  default:
  databases: {internal: true}

volumes:
  mongodb:
  redis:
  postgres:
  gateway-secrets:
  services-secrets:
  mongodb-secrets:
  redis-secrets:
  postgres-secrets:
