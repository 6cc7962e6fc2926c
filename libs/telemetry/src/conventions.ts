// OpenTelemetry's semantic conventions for messaging, as they apply to the runtime's operations.
import { SpanKind, type Attributes } from '@opentelemetry/api';
import type { TopicPartition, SpanName } from '@ticksieve/runtime';

interface SpanShape {
  readonly name: string;
  readonly kind: SpanKind;
  readonly attributes: Attributes;
}

const MESSAGING: Partial<Record<SpanName, { type: string; kind: SpanKind }>> = {
  poll: { type: 'receive', kind: SpanKind.CLIENT },
  process: { type: 'process', kind: SpanKind.CONSUMER },
  commit: { type: 'settle', kind: SpanKind.CLIENT },
};

export function shapeOf(operation: SpanName, group: string, place?: TopicPartition): SpanShape {
  return {
    name: place ? `${operation} ${place.topic}` : operation,
    kind: MESSAGING[operation]?.kind ?? SpanKind.INTERNAL,
    attributes: {
      'messaging.system': 'kafka',
      'messaging.operation.name': operation,
      'messaging.operation.type': MESSAGING[operation]?.type,
      'messaging.consumer.group.name': group,
      'messaging.destination.name': place?.topic,
      'messaging.destination.partition.id': place?.partition.toString(),
    },
  };
}

export function countAttribute(operation: SpanName): string {
  if (operation in MESSAGING) return 'messaging.batch.message_count';
  return operation === 'rebalance' ? 'ticksieve.partitions' : 'ticksieve.pages';
}
