# Before the first start:  echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
# Any setting of docs/deployment.md can go in .env too.

x-replab: &replab
  build:
    context: .
    args: &build-args
      YT_DLP_VERSION: ${YT_DLP_VERSION:-}
  init: true
  restart: unless-stopped
  volumes:
    - data:/data
    - ./config:/config:ro  # for files that a setting names, such as YouTube's cookies
  env_file: .env
  environment:
    DATABASE_URL: postgres://replab:${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}@postgres/replab
    REPLAB_BROKER_URL: redis://redis:6379/0

x-worker: &worker
  <<: *replab
  depends_on:
    web: {condition: service_healthy}  # it has migrated the database by then
  healthcheck:
    test: [CMD, replab, worker, --check]
    interval: 60s
    start_period: 60s

services:
  web:
    <<: *replab
    command: [serve, --host, 0.0.0.0, --no-workers]
    ports: ["${REPLAB_ADDRESS:-127.0.0.1}:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *worker
    command: [worker, --device, cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args:
        <<: *build-args
        TORCH_BACKEND: ${TORCH_BACKEND:-cu132}
    command: [worker, --queues, train, --device, cuda]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    volumes: [database:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: replab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, replab]
      interval: 5s

  # It keeps nothing: jobs live in the database, and lost messages are sent again.
  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  database:
