export { Logger } from './logger';
export { renderMetrics, type CollectedMetrics } from './scrape';
export { startTelemetry, type Telemetry } from './telemetry';
