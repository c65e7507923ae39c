# POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up
# The first start prints a link that creates the App. Other settings go into .env in the project's root.
name: disablebot

services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: ../.env
        required: false
    environment:
      DISABLEBOT_DATABASE_URL: postgresql://disablebot@postgres/disablebot
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 45s

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: disablebot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=disablebot]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  postgres:
