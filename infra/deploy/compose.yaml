# One server with 4 cores and 7.75 GB. Copy production.env to .env in this folder first; see docs/deployment.md.

x-logging: &logging
  driver: json-file
  options: { max-size: 10m, max-file: "3" }

x-environment: &environment
  TAZZZ_HOME: /var/lib/tazzz
  TAZZZ_DATABASE_URL: postgresql://tazzz:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/tazzz
  # Both volumes are on one disk, so this stands for the database's in the checks of free space.
  TAZZZ_DATABASE_VOLUME: /var/lib/tazzz
  TAZZZ_BACKUP_FOLDER: /var/backups/tazzz
  # Admission sees the limit of the search container, not the machine. This is that worker's own share.
  TAZZZ_MEMORY_RESERVE_MB: "384"
  TAZZZ_MIN_AVAILABLE_MEMORY_MB: "128"

x-check: &check
  interval: 60s
  timeout: 30s
  retries: 3
  start_period: 120s

x-tazzz: &tazzz
  image: tazzz:local
  init: true
  restart: unless-stopped
  stop_grace_period: 15s
  env_file: .env
  environment: *environment
  volumes:
    - home:/var/lib/tazzz
  depends_on:
    postgres: { condition: service_healthy }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

services:
  postgres:
    image: postgres:17-trixie
    restart: unless-stopped
    stop_grace_period: 10m
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=1GB
      - --effective_cache_size=2560MB
      - --work_mem=16MB
      - --maintenance_work_mem=256MB
      - --autovacuum_work_mem=64MB
      - --max_wal_size=2GB
      - --checkpoint_timeout=15min
      - --random_page_cost=${POSTGRES_RANDOM_PAGE_COST:-1.1}
      - --jit=off
      - --default_toast_compression=lz4
      - --wal_compression=lz4
      - --log_lock_waits=on
    environment:
      POSTGRES_USER: tazzz
      POSTGRES_DB: tazzz
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      # As the embedded server: Cyrillic case folding, and an order that no libc upgrade changes.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --lc-ctype=C.UTF-8 --data-checksums
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tazzz]
      interval: 5s
      timeout: 5s
      retries: 6
      start_period: 300s
    shm_size: 256m
    mem_limit: 2944m
    logging: *logging

  api:
    <<: *tazzz
    build: { context: ../.., dockerfile: infra/deploy/Dockerfile }
    command: [serve, api]
    environment:
      <<: *environment
      TAZZZ_API_HOST: 0.0.0.0
      TAZZZ_API_PORT: "8000"
      # nginx on the host arrives from the network's gateway.
      TAZZZ_TRUSTED_PROXIES: 172.29.83.1
    ports: ["127.0.0.1:${TAZZZ_API_PORT:-8000}:8000"]
    healthcheck:
      <<: *check
      # Often, since `host move` waits for it, and so with something lighter than Python.
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8000/ready"]
      interval: 3s
      retries: 10
    mem_limit: 448m

  webserver:
    <<: *tazzz
    command: [serve, ui]
    environment:
      <<: *environment
      TAZZZ_UI_HOST: 0.0.0.0
      TAZZZ_UI_PORT: "3000"
    # It is plain HTTP, and Docker's published ports pass the host's firewall. Keep the address.
    ports: ["127.0.0.1:${TAZZZ_UI_PORT:-3000}:3000"]
    healthcheck: { <<: *check, test: [CMD, tazzz, serve, ui, --check] }
    mem_limit: 384m

  daemon:
    <<: *tazzz
    command: [serve, daemon]
    healthcheck: { <<: *check, test: [CMD, tazzz, serve, daemon, --check] }
    mem_limit: 320m

  # The worker for all jobs: runs are its children.
  code:
    <<: *tazzz
    command: [serve, code]
    volumes:
      - home:/var/lib/tazzz
      - type: bind
        source: ${TAZZZ_BACKUP_FOLDER:?set it in .env}
        target: /var/backups/tazzz
    healthcheck: { <<: *check, test: [CMD, tazzz, serve, code, --check] }
    # Equal to the search worker's, so that the capacity check, which runs here, counts the same searches.
    mem_limit: 1536m

  search:
    <<: *tazzz
    command: [serve, search]
    healthcheck: { <<: *check, test: [CMD, tazzz, serve, search, --check] }
    mem_limit: 1536m

  monitor:
    <<: *tazzz
    command: [serve, monitor]
    healthcheck: { <<: *check, test: [CMD, tazzz, serve, monitor, --check] }
    mem_limit: 192m

volumes:
  home:
  postgres:

networks:
  default:
    ipam:
      config:
        - { subnet: 172.29.83.0/24, gateway: 172.29.83.1 }
