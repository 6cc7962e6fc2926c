import { REQUESTS } from '../kafkajs';
import type { Request } from './request';

interface Outcome {
  readonly errorCode: number;
}

interface Explained extends Outcome {
  readonly errorMessage: string | null;
}

interface Responses {
  AddOffsetsToTxn: Outcome;
  AddPartitionsToTxn: { errors: { topic: string; partitionErrors: Outcome[] }[] };
  CreateTopics: { topicErrors: Explained[] };
  DescribeConfigs: {
    resources: (Explained & { configEntries: { configName: string; configValue: string | null }[] })[];
  };
  EndTxn: Outcome;
  GroupCoordinator: Outcome & { coordinator: { host: string; port: number } };
  Heartbeat: Outcome;
  JoinGroup: Outcome & {
    generationId: number;
    leaderId: string;
    memberId: string;
    members: { memberId: string; memberMetadata: Buffer }[];
  };
  LeaveGroup: Outcome & { members: Outcome[] };
  ListOffsets: { responses: { partitions: (Outcome & { offset: string })[] }[] };
  SyncGroup: Outcome & { memberAssignment: Buffer };
}

const VERSIONS: Readonly<Record<keyof Responses, number>> = {
  AddOffsetsToTxn: 1,
  AddPartitionsToTxn: 1,
  CreateTopics: 3,
  DescribeConfigs: 2,
  EndTxn: 1,
  GroupCoordinator: 2,
  Heartbeat: 3,
  JoinGroup: 5,
  LeaveGroup: 3,
  ListOffsets: 3,
  SyncGroup: 3,
};

/** A request that kafkajs encodes and decodes. The caller judges the error codes, since kafkajs loses the newer ones. */
export async function libraryRequest<Api extends keyof Responses>(
  api: Api,
  fields: object,
  timeoutMs?: number,
): Promise<Request<Responses[Api]>> {
  const version = VERSIONS[api];
  const { request, response } = REQUESTS[api].protocol({ version })(fields);
  const decode = (payload: Buffer): Promise<Responses[Api]> =>
    response.decode(Buffer.from(payload)) as Promise<Responses[Api]>;
  return { api, version, body: [(await request.encode()).buffer], decode, timeoutMs };
}
