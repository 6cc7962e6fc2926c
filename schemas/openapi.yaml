openapi: 3.1.0
info:
  title: ticksieve
  version: '1'
  description: >-
    What `ticksieve run` serves. Any instance answers for any symbol, by asking its owner. Once
    `http.token` is set, everything but the probes and metrics needs it. With no token, reading is open
    on loopback and off on any other host, and publishing is off.
servers:
  - url: http://127.0.0.1:9464
security: [{ bearer: [] }, { basic: [] }, {}]

paths:
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process is alive. It does not depend on Kafka.
      security: []
      responses:
        '200':
          description: Alive.
          content:
            application/json:
              schema: { type: object, required: [alive], properties: { alive: { const: true } } }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether every worker is in the group, reaches Kafka and has its partitions restored.
      security: []
      responses:
        '200':
          description: Ready.
          content:
            application/json:
              schema: { type: object, required: [ready], properties: { ready: { const: true } } }
        '503':
          description: Joining, restoring or cut off from Kafka, or a worker did not answer in time.
          content:
            application/json:
              schema:
                anyOf:
                  - type: object
                    required: [ready, reason]
                    properties: { ready: { const: false }, reason: { type: string } }
                  - $ref: '#/components/schemas/Refusal'
  /metrics:
    get:
      operationId: getMetrics
      summary: This process's metrics.
      security: []
      responses:
        '200':
          description: Prometheus text.
          content: { text/plain: { schema: { type: string } } }
        '503': { $ref: '#/components/responses/Retry' }
  /:
    get:
      operationId: getStatusPage
      summary: The status page.
      responses:
        '200':
          description: One self-contained document.
          content: { text/html: { schema: { type: string } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
  /v1/status:
    get:
      operationId: getStatus
      summary: The whole group's partitions, totals, raised alerts and open gaps.
      responses:
        '200':
          description: Each list holds the newest 100. Alerts and gaps come from the partitions' committed state.
          content: { application/json: { schema: { $ref: '#/components/schemas/Status' } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '503': { $ref: '#/components/responses/Retry' }
  /v1/features:
    get:
      operationId: listFeatures
      summary: Every symbol's committed features, in pages.
      description: >-
        Follow `next_cursor` until it is null, since a page may be short or empty before the end. Each symbol that
        existed at the first page comes exactly once, in no useful order. A cursor is good at any instance, and
        lasts until a reset.
      parameters:
        - { name: cursor, in: query, description: The last page's `next_cursor`., schema: { type: string } }
        - name: limit
          in: query
          description: The most symbols in the page. A page also ends at about 100,000 values.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
        - name: prefix
          in: query
          description: Only symbols that start with this. The case of A to Z is ignored.
          schema: { type: string }
        - name: search
          in: query
          description: Only symbols that contain this. The case of A to Z is ignored.
          schema: { type: string }
      responses:
        '200':
          description: One page.
          content: { application/json: { schema: { $ref: '#/components/schemas/FeaturesPage' } } }
        '400':
          description: The cursor or the limit is wrong.
          content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '502': { $ref: '#/components/responses/OwnerFailed' }
        '503': { $ref: '#/components/responses/Retry' }
  /v1/symbols/{symbol}/features:
    get:
      operationId: getFeatures
      summary: The values of a symbol's last features record.
      parameters:
        - $ref: '#/components/parameters/Symbol'
      responses:
        '200':
          description: The symbol's state.
          content: { application/json: { schema: { $ref: '#/components/schemas/Features' } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/Unknown' }
        '502': { $ref: '#/components/responses/OwnerFailed' }
        '503': { $ref: '#/components/responses/Retry' }
  /v1/symbols/{symbol}/ids/{id}:
    get:
      operationId: getId
      summary: The committed ticks that are remembered under an id.
      parameters:
        - $ref: '#/components/parameters/Symbol'
        - { name: id, in: path, required: true, description: Percent-encoded., schema: { type: string } }
        - name: source
          in: query
          description: >-
            Ids are scoped by source. If this is absent or empty, every source is searched, starting with
            `input.constants.source` or the empty one.
          schema: { type: string }
      responses:
        '200':
          description: The ticks, oldest first.
          content: { application/json: { schema: { $ref: '#/components/schemas/Remembered' } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '404': { $ref: '#/components/responses/Unknown' }
        '502': { $ref: '#/components/responses/OwnerFailed' }
        '503': { $ref: '#/components/responses/Retry' }
  /v1/ticks:
    post:
      operationId: publishTick
      summary: Publishes one tick and waits for its committed verdict.
      description: Of any number of concurrent claims on one id, exactly one is accepted.
      security: [{ bearer: [] }]
      parameters:
        - { name: traceparent, in: header, description: Goes on the Kafka record., schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Tick' }
            example: { symbol: meters, event_id: SN-0042, event_time_us: 1767225600000000, price: 0, qty: 0 }
      responses:
        '200':
          description: The verdict, which need not be an acceptance.
          content: { application/json: { schema: { $ref: '#/components/schemas/Verdict' } } }
        '400':
          description: Not a valid tick. Nothing was published.
          content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
        '401': { $ref: '#/components/responses/Unauthorized' }
        '403': { $ref: '#/components/responses/Forbidden' }
        '413':
          description: The body is over 16,384 bytes. Nothing was published.
          content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
        '429':
          description: 10,000 claims are waiting at the owner. Nothing was published.
          content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
        '502': { $ref: '#/components/responses/OwnerFailed' }
        '503': { $ref: '#/components/responses/Retry' }
        '504':
          description: The outcome is unknown. The tick may have been published and accepted.
          content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
    basic:
      { type: http, scheme: basic, description: 'For browsers: any user name, with the token as password.' }
  parameters:
    Symbol:
      { name: symbol, in: path, required: true, description: Percent-encoded., schema: { type: string } }
  responses:
    Unauthorized:
      description: The token is missing or wrong.
      content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
    Forbidden:
      description: No token is configured, and this request would need one.
      content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
    Unknown:
      description: The error is `unknown_symbol`, or `unknown_id` where the symbol is known.
      content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
    OwnerFailed:
      description: The owner could not be reached, or does not share the token. Nothing was published.
      content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
    Retry:
      description: The partition is moving or restoring, or a service is away. Nothing was published.
      content: { application/json: { schema: { $ref: '#/components/schemas/Refusal' } } }
  schemas:
    Refusal:
      type: object
      required: [error, message]
      properties:
        error: { type: string, description: A stable code. }
        message: { type: string }
    Kind: { enum: [TRADE, QUOTE, CANCEL, CORRECT, RELEASE] }
    Tick:
      type: object
      description: With `dedup.key`, add the fields that it names. Those of `input.extra` go by their own names. TRADE and CORRECT need a price and a qty.
      required: [symbol, event_time_us]
      properties:
        symbol: { type: string, minLength: 1, maxLength: 64 }
        event_time_us: { type: integer, format: int64, minimum: 0 }
        event_id: { type: string, maxLength: 256 }
        source: { type: string, maxLength: 256 }
        seq: { type: integer, format: int64, minimum: 0 }
        kind: { $ref: '#/components/schemas/Kind' }
        side: { enum: [BUY, SELL, UNKNOWN] }
        price: { type: number }
        qty: { type: number, minimum: 0 }
        total_qty: { type: number, minimum: 0, description: A running volume in place of a TRADE's qty. }
        bid: { type: number }
        bid_qty: { type: number }
        ask: { type: number }
        ask_qty: { type: number }
        party: { type: string, maxLength: 256 }
    Verdict:
      type: object
      required: [verdict, partition, offset]
      properties:
        verdict: { enum: [accepted, duplicate, rejected] }
        reason: { enum: [invalid, misrouted, future, too_old, conflict] }
        detail: { type: string }
        partition: { type: integer }
        offset: { type: integer, format: int64 }
    Features:
      type: object
      required: [symbol, as_of_us, last_tick_us, last_tick_at_ms, features, raised_alerts, gaps]
      properties:
        symbol: { type: string }
        as_of_us: { type: integer, format: int64, description: That of its last features record. }
        last_tick_us:
          { type: integer, format: int64, description: The event time that its ticks have reached. }
        last_tick_at_ms:
          type: [integer, 'null']
          format: int64
          description: The wall time at which its last tick was accepted.
        features: { type: object, additionalProperties: { type: [number, 'null'] } }
        raised_alerts: { type: array, items: { type: string } }
        gaps: { type: array, maxItems: 100, items: { $ref: '#/components/schemas/Gap' } }
    FeaturesPage:
      type: object
      required: [symbols, next_cursor]
      properties:
        symbols:
          type: array
          items:
            type: object
            required: [symbol, as_of_us, features]
            properties:
              symbol: { type: string }
              as_of_us: { type: integer, format: int64 }
              features: { type: object, additionalProperties: { type: [number, 'null'] } }
        next_cursor: { type: [string, 'null'] }
    Gap:
      type: object
      required: [source, from_seq, to_seq]
      properties:
        source: { type: string }
        from_seq: { type: integer, format: int64 }
        to_seq: { type: integer, format: int64 }
        symbol: { type: string, description: Only in the status. }
        as_of_us: { type: integer, format: int64, description: Only in the status. }
    Remembered:
      type: object
      required: [symbol, source, other_sources, id, ticks]
      properties:
        symbol: { type: string }
        source: { type: string, description: The source of these ticks. }
        other_sources:
          {
            type: array,
            description: 'With no source given, the others that have this id.',
            items: { type: string },
          }
        id: { type: string }
        ticks:
          type: array
          items:
            type: object
            required: [kind, event_time_us]
            properties:
              kind: { $ref: '#/components/schemas/Kind' }
              event_time_us: { type: integer, format: int64 }
    Status:
      type: object
      required:
        - app
        - at_ms
        - instances
        - unreachable
        - partitions
        - totals
        - open_gaps
        - open_gaps_total
        - raised_alerts
        - raised_alerts_total
        - unlisted_partitions
        - rejections
        - symbols
      properties:
        app: { type: string }
        at_ms: { type: integer, format: int64, description: The wall time of this answer. }
        totals:
          type: [object, 'null']
          description: The sum of the partitions' `counts`. Null until those of every partition are known.
        open_gaps_total:
          { type: integer, description: 'All reported ranges that are still missing, listed or not.' }
        raised_alerts_total: { type: integer, description: 'All raised alerts, listed or not.' }
        unlisted_partitions:
          type: array
          description: Their alerts and gaps are unknown for now, and are in neither the lists nor the totals.
          items: { type: integer }
        instances:
          type: array
          description: One for each worker.
          items:
            type: object
            required: [instance, ready, counts]
            properties:
              instance: { type: string }
              ready: { type: boolean }
              kafka_silent_ms:
                {
                  type: integer,
                  description: 'Only while Kafka is unreachable: the time since it last answered.',
                }
              counts: { type: object, description: The verdicts and events committed since it started. }
        unreachable:
          { type: array, description: Why some owners' figures are missing., items: { type: string } }
        partitions:
          type: array
          items:
            type: object
            required: [partition, standbys, lag]
            properties:
              partition: { type: integer }
              owner: { type: string }
              owner_url: { type: string }
              standbys: { type: array, items: { type: string } }
              state: { enum: [restoring, running, paused, releasing] }
              trouble: { type: string }
              lag: { type: [integer, 'null'], format: int64, description: Null while it is unknown. }
              counts:
                { type: object, description: The verdicts and events that all its owners have committed. }
              symbols: { type: integer }
              ids: { type: integer, format: int64 }
        open_gaps: { type: array, items: { $ref: '#/components/schemas/Gap' } }
        raised_alerts:
          type: array
          items:
            type: object
            required: [symbol, as_of_us, alert, value]
            properties:
              symbol: { type: string }
              as_of_us: { type: integer, format: int64 }
              alert: { type: string }
              value: { type: [number, 'null'] }
        rejections:
          type: array
          items:
            type: object
            required: [at_ms, symbol, reason, detail, partition, offset]
            properties:
              at_ms: { type: integer, format: int64 }
              symbol: { type: string }
              reason: { type: string }
              detail: { type: string }
              partition: { type: integer }
              offset: { type: integer, format: int64 }
        symbols:
          {
            type: array,
            description: Some that traded lately. `/v1/features` searches them all.,
            items: { type: string },
          }
