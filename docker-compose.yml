# The API, workers, PostgreSQL and Valkey. Secrets come from .env: see docs/operating.md.
name: bothways

x-bothways: &bothways
  build: .
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ./deploy/config.toml:/etc/bothways/config.toml:ro
    # Uploads wait here, so it is a volume and not memory.
    - /tmp
  depends_on:
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}

x-settings: &settings
  BOTHWAYS_DATABASE_URL: postgresql://bothways@postgres/bothways
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  BOTHWAYS_REDIS_URL: redis://:${VALKEY_PASSWORD:?set it in .env}@valkey:6379/0
  BOTHWAYS_CONFIG: /etc/bothways/config.toml
  BOTHWAYS_WEBHOOK_NETWORKS: ${BOTHWAYS_WEBHOOK_NETWORKS:-}
  BOTHWAYS_LOG_LEVEL: ${BOTHWAYS_LOG_LEVEL:-}

services:
  api:
    <<: *bothways
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    environment:
      <<: *settings
      BOTHWAYS_ADMIN_KEY: ${BOTHWAYS_ADMIN_KEY:?set it in .env}
      BOTHWAYS_METRICS_KEY: ${BOTHWAYS_METRICS_KEY:-}
    # The API speaks plain HTTP. Put a TLS proxy in front before other machines reach it.
    ports: ["${BOTHWAYS_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *bothways
    command: [worker]
    environment:
      <<: *settings
      BOTHWAYS_CONCURRENCY: ${BOTHWAYS_CONCURRENCY:-}
      # Only the workers hold providers' keys. A name without a value is passed on if it is set.
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
    # Longer than the longest call, so that a stop pays for none twice.
    stop_grace_period: 330s
    deploy: {replicas: 2}

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: bothways
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bothways]
      interval: 5s
      timeout: 5s
      start_period: 60s

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    # It only moves work, and all that it holds can be made again, so it saves nothing.
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 5s

volumes:
  postgres:
