# The whole stack on one machine, with every port on loopback:
#   export TICKSIEVE_TOKEN=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build
name: ticksieve

services:
  ticksieve:
    build: { context: .., dockerfile: deploy/Dockerfile }
    image: ticksieve
    restart: unless-stopped
    read_only: true
    stop_grace_period: 60s
    environment:
      TICKSIEVE_TOKEN: ${TICKSIEVE_TOKEN:?set it to a secret of 16 or more characters}
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      # Prometheus scrapes /metrics instead.
      OTEL_METRICS_EXPORTER: none
    volumes:
      - ./compose/ticksieve.yaml:/etc/ticksieve/ticksieve.yaml:ro
      - state:/var/lib/ticksieve
    tmpfs: [/tmp]
    ports: ['127.0.0.1:9464:9464']
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
      interval: 10s
      start_period: 30s
    depends_on:
      input-topic: { condition: service_completed_successfully }
      registry: { condition: service_started }

  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']
    ports: ['127.0.0.1:9092:9092']
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, 'kafka:19092', --list]
      interval: 10s
      timeout: 10s
      retries: 12

  input-topic:
    image: apache/kafka:4.1.0
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic ticks.raw --partitions 12
    depends_on:
      kafka: { condition: service_healthy }

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
    ports: ['127.0.0.1:8081:8081']
    depends_on:
      kafka: { condition: service_healthy }

  collector:
    image: otel/opentelemetry-collector:0.139.0
    volumes: ['./compose/collector.yaml:/etc/otelcol/config.yaml:ro']
    ports: ['127.0.0.1:4317:4317', '127.0.0.1:4318:4318']
    depends_on: [jaeger]

  jaeger:
    image: jaegertracing/jaeger:2.12.0
    ports: ['127.0.0.1:16686:16686']

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ['./prometheus:/etc/prometheus:ro']
    ports: ['127.0.0.1:9090:9090']

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${TICKSIEVE_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ticksieve.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/ticksieve.yaml:ro
      - ./grafana/providers.yaml:/etc/grafana/provisioning/dashboards/ticksieve.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/ticksieve.json:ro
    ports: ['127.0.0.1:3000:3000']
    depends_on: [prometheus]

volumes:
  kafka:
  state:
