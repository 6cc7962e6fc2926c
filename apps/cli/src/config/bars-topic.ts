import { configError } from './document';
import type { Input } from './inputs';
import type { ConfigFile } from './schema';

/** An app without bars has no such topic, and may use its name for another. */
export function barsTopicOf(file: ConfigFile, inputs: readonly Input[]): string | undefined {
  if (file.bars.length === 0) return undefined;
  const { bars, ...others } = file.topics;
  const uses = [...Object.entries(others), ...inputs.map(({ topic }) => ['input', topic])];
  const [role] = uses.find(([, topic]) => topic === bars) ?? [];
  if (role)
    throw configError(`topics uses ${bars} as both ${role} and bars. Set topics.bars to another name.`);
  return bars;
}
