# Untried: this file has not been run. Two servers on one PostgreSQL, with TLS and tokens.
#
# Put cert.pem and key.pem in ./tls, readable by user 1000, and POSTGRES_PASSWORD in ./.env. Then:
#   docker compose run --rm thence token create root --role admin --store postgresql://thence@postgres/thence
#   docker compose up
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: thence
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, thence]
      interval: 2s
      retries: 30

  thence:
    build: .
    init: true
    depends_on:
      postgres: { condition: service_healthy }
    deploy: { replicas: 2 }
    ports: ["50051-50052:50051"]
    stop_grace_period: 35s
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
      THENCE_STORE: postgresql://thence@postgres/thence
      THENCE_TLS_CERT: /tls/cert.pem
      THENCE_TLS_KEY: /tls/key.pem
      THENCE_METRICS: 0.0.0.0:9090
    volumes: [./tls:/tls:ro]

volumes:
  store:
