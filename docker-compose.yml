# docs/deploy.md has the steps. Both passwords must be set, in the environment or in .env.
name: tggan

# Each service gets an image of its own name, and they share all layers. Builds run side by side,
# and Compose can refuse two of one tag.
x-tggan: &tggan
  build: .
  init: true
  restart: unless-stopped
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example from openssl rand -hex 24}
    TGGAN_DATABASE_URL: postgresql://tggan@postgres:5432/tggan
    TGGAN_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, for example from openssl rand -hex 24}@redis:6379/0
    TGGAN_STORAGE_URL: ${TGGAN_STORAGE_URL:-/data/files}
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ALLOW_HTTP:
    AWS_ENDPOINT:
    AWS_REGION:
  volumes:
    - files:/data/files
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *tggan
  stop_grace_period: 15s
  healthcheck: { disable: true } # the API's /readyz tells whether each queue has a worker

x-gpu-worker: &gpu-worker
  <<: *worker
  profiles: [gpu]
  build:
    context: .
    args: { TORCH_INDEX: "https://pypi.org/simple" }
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: all, capabilities: [gpu] }

services:
  api:
    <<: *tggan
    command: [tggan, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${TGGAN_PUBLISH:-127.0.0.1:8000}:8000
    volumes:
      - files:/data/files
      - home:/data/home

  train:
    <<: *worker
    command: [tggan, worker, --queue, train]

  generate:
    <<: *worker
    command: [tggan, worker, --queue, generate]

  train-gpu:
    <<: *gpu-worker
    command: [tggan, worker, --queue, train]

  generate-gpu:
    <<: *gpu-worker
    command: [tggan, worker, --queue, generate]

  migrate:
    <<: *worker
    command: [tggan, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: tggan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, tggan]
      interval: 2s
      retries: 30

  # It holds nothing that matters, so it saves nothing.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 2s
      retries: 30

volumes:
  database:
  files:
  home:
