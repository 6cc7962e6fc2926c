export { Logger, type LogThreshold } from './logger';
export { renderMetrics, type CollectedMetrics } from './scrape';
export { startTelemetry, type Telemetry, type TelemetryOptions } from './telemetry';
