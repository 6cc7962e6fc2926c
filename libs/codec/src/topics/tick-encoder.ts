import type { ExtraField, TickBatch } from '@ticksieve/engine';
import { encodeHeaders, NO_HEADERS, type RecordWriter } from '@ticksieve/runtime';
import { mostTickBytes, writeFrame, writeTick } from '../formats/avro/avro-output';
import { requireRegistry, subjectOf, type Registry } from '../registry/registry';
import { tickSchema } from '../formats/avro/schemas';
import type { InputSettings, TopicFormat } from '../input-settings';
import { tickRows } from '../text/rows';
import { TextBuffer } from '../text/text-buffer';
import { cleanMarker, keyNeedsColumns, MARKER_HEADER, markerTail, TOTAL_HEADER } from './marker';
import { beginKeyedBySymbol, writeLine } from './records';

type Headers = Readonly<Record<string, string | Uint8Array>>;

export interface TickEncoderOptions {
  readonly format: TopicFormat;
  readonly topic: string;
  readonly registry?: Registry;
  /** False writes what a plain producer would: no marker header. */
  readonly marked?: boolean;
  /** For the clean topic. Its marker leaves the ticks open to another app's mapping, and has no arrival time. */
  readonly clean?: boolean;
  /** The settings that the rows were mapped under. Without them, any dedup key goes into the marker. */
  readonly input?: InputSettings;
  /** Those of the batches that it will be given. */
  readonly extra?: readonly ExtraField[];
}

export interface TickEncoder {
  /** Writes one record, keyed by symbol. The row is valid, or is skipped and `carriesSequence`. */
  write(out: RecordWriter, batch: TickBatch, row: number, extraHeaders?: Headers): void;
}

type ValueWriter = (out: RecordWriter, batch: TickBatch, row: number, headers: DataView) => void;

export async function createTickEncoder(options: TickEncoderOptions): Promise<TickEncoder> {
  const { format, topic, registry, marked = true, clean = false, input, extra } = options;
  const name = clean ? cleanMarker(topic) : topic;
  const writeValue =
    format === 'json'
      ? jsonWriter(extra)
      : avroWriter(await requireRegistry(registry).register(subjectOf(topic), tickSchema(extra)));
  const withKey = input === undefined || keyNeedsColumns(input);
  const usualHeaders = marked ? encodeHeaders({ [MARKER_HEADER]: name }) : NO_HEADERS;
  return {
    write(out, batch, row, extraHeaders) {
      const hasTotal = marked && batch.hasTotal(row);
      const tail = marked ? markerTail(batch, row, withKey || hasTotal, !clean) : '';
      if (tail === '' && !hasTotal && extraHeaders === undefined)
        return writeValue(out, batch, row, usualHeaders);
      writeValue(
        out,
        batch,
        row,
        encodeHeaders({
          ...extraHeaders,
          ...(marked && { [MARKER_HEADER]: name + tail }),
          ...(hasTotal && { [TOTAL_HEADER]: String(batch.totalQty[row]) }),
        }),
      );
    },
  };
}

function avroWriter(schemaId: number): ValueWriter {
  return (out, batch, row, headers) => {
    const start = beginKeyedBySymbol(out, batch, row, mostTickBytes(batch, row), headers);
    out.end(writeTick(out.view, writeFrame(out.view, start, schemaId), batch, row) - start, headers, 0);
  };
}

function jsonWriter(extra?: readonly ExtraField[]): ValueWriter {
  const rows = tickRows('jsonl', extra);
  const line = new TextBuffer();
  return (out, batch, row, headers) => {
    rows.write(line, batch, row);
    writeLine(out, batch, row, line.take(), headers);
  };
}
