import type { IdSearch, SymbolReport, Tick } from '@ticksieve/engine';
import type {
  ClaimVerdict,
  FeaturesPage,
  FeaturesQuery,
  Inspector,
  PartitionFindings,
  RuntimeStatus,
} from '@ticksieve/runtime';
import type { CollectedMetrics, Telemetry } from '@ticksieve/telemetry';
import type { Config } from '../config';
import { type ClaimLog, Claims } from './claims';
import { outcomeOf, type Outcome } from './refusal';

/** One member of the consumer group in this process. Arguments and results can cross between threads. */
export interface Member {
  status(): Promise<RuntimeStatus>;
  findings(): Promise<PartitionFindings[]>;
  metrics(): Promise<CollectedMetrics>;
  locate(symbol: string): Promise<ReturnType<Inspector['locate']>>;
  describeSymbol(symbol: string): Promise<Outcome<SymbolReport | undefined>>;
  listFeatures(partition: number, query: FeaturesQuery): Promise<Outcome<FeaturesPage>>;
  describeId(symbol: string, source: string | undefined, id: string): Promise<Outcome<IdSearch | undefined>>;
  /** Publishes the tick with these headers and waits for its committed verdict. */
  claim(tick: Tick, headers: Readonly<Record<string, string>>): Promise<Outcome<ClaimVerdict>>;
}

export const MEMBER_METHODS = [
  'status',
  'findings',
  'metrics',
  'locate',
  'describeSymbol',
  'listFeatures',
  'describeId',
  'claim',
] as const satisfies readonly (keyof Member)[];

export interface MemberParts {
  readonly config: Config;
  readonly runtime: Inspector;
  readonly log: ClaimLog;
  readonly telemetry: Telemetry;
}

export function localMember({ config, runtime, log, telemetry }: MemberParts): Member {
  telemetry.observe(() => runtime.status());
  const claims = new Claims(config, runtime, log);
  return {
    status: async () => runtime.status(),
    findings: () => runtime.findings(),
    metrics: () => telemetry.collect(),
    locate: async (symbol) => runtime.locate(symbol),
    describeSymbol: (symbol) => outcomeOf(() => runtime.describeSymbol(symbol)),
    listFeatures: (partition, query) => outcomeOf(() => runtime.listFeatures(partition, query)),
    describeId: (symbol, source, id) => outcomeOf(() => runtime.describeId(symbol, source, id)),
    claim: (tick, headers) => outcomeOf(() => claims.make(tick, headers)),
  };
}
