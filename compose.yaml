# A team server on PostgreSQL. docs/server.md has the first steps.
services:
  engrain:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      db:
        condition: service_healthy
    environment:
      ENGRAIN_DB: postgresql://engrain@db/engrain
      PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
      ENGRAIN_PUBLIC_URL: ${ENGRAIN_PUBLIC_URL:-}
    ports:
      - 127.0.0.1:8765:8765 # for a proxy on this machine that adds TLS
    volumes:
      - models:/data

  db:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: engrain
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, engrain]
      interval: 5s
      retries: 12
    volumes:
      - database:/var/lib/postgresql/data

volumes:
  database:
  models:
