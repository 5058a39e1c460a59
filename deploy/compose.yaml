# POSTGRES_PASSWORD=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up
# Then: psql -h 127.0.0.1 -p 6432 -U app app
services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: app
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password of letters and digits}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=app]
      interval: 2s
      retries: 30

  havuz:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      DATABASE_URL: postgres://app:${POSTGRES_PASSWORD}@postgres/app
      POOL_MODE: transaction
    ports:
      - 127.0.0.1:6432:6432
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs:
      - /tmp:noexec
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    mem_limit: 256m
    stop_grace_period: 30s
