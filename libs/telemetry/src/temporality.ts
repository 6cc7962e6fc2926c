import {
  AggregationTemporality,
  InstrumentType,
  type AggregationTemporalitySelector,
} from '@opentelemetry/sdk-metrics';

/**
 * Read cumulatively, the SDK repeats a gauge's last value for ever, so a partition that had moved away would
 * still show its lag here. Read as deltas, gauges have the same values, and only those just observed.
 */
export function withoutStaleGauges(select?: AggregationTemporalitySelector): AggregationTemporalitySelector {
  return (type) =>
    type === InstrumentType.OBSERVABLE_GAUGE
      ? AggregationTemporality.DELTA
      : (select?.(type) ?? AggregationTemporality.CUMULATIVE);
}
