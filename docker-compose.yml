# Copy .env.example to .env and fill it in first. docs/operating.md has the rest.
name: dreaming

x-dreaming: &dreaming
  build: .
  env_file: .env
  environment:
    DREAMING_DATABASE_URL: postgresql://dreaming:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/dreaming
    DREAMING_REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  volumes:
    - models:/models
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  init: true
  restart: unless-stopped
  stop_grace_period: 40s

x-checked: &checked
  interval: 15s
  timeout: 5s
  retries: 4
  start_period: 60s

services:
  api:
    <<: *dreaming
    command: [dreaming, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${API_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checked
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); assert c.getresponse().status == 200

  # To see what runs: docker compose exec worker celery -A dreaming.worker.app inspect active
  worker:
    <<: *dreaming
    command: [dreaming, worker, --concurrency, "8"]
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, find "$$DREAMING_HOME/worker.alive" -mmin -1 | grep -q .]

  beat:
    <<: *dreaming
    command: [dreaming, beat]
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, find "$$DREAMING_HOME/beat.alive" -mmin -1 | grep -q .]

  redis:
    image: redis:8
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?Set it in .env}", --maxmemory-policy, noeviction]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: dreaming
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_DB: dreaming
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      <<: *checked
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dreaming]

volumes:
  models:
  postgres:
  redis:
