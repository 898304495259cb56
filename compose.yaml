# A team's journal in PostgreSQL, and one HTTP server on it. See docs/operate/team.md.
# POSTGRES_PASSWORD=... docker compose up -d
# `docker compose logs graphkb` shows the token. To give each agent its own, set AGENT_CREDENTIALS=agent:token,… too.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: graphkb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ports:
      - 127.0.0.1:5432:5432
    volumes:
      - journal:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, graphkb]
      interval: 2s
      retries: 30

  graphkb:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      GRAPHKB_JOURNAL: postgresql://graphkb@postgres/graphkb
      PGPASSWORD: ${POSTGRES_PASSWORD}
      AGENT_CREDENTIALS: ${AGENT_CREDENTIALS:-}
    ports:
      - 127.0.0.1:3100:3100
    volumes:
      - store:/data

volumes:
  journal:
  store:
