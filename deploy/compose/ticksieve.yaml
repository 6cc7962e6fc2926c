kafka: { brokers: ['kafka:19092'] }
registry: { url: 'http://registry:8081' }
state: { dir: /var/lib/ticksieve/state }
http:
  host: 0.0.0.0
  port: 9464
  token: ${TICKSIEVE_TOKEN}
