export type Configs = Readonly<Record<string, string>>;

/**
 * Managed clusters reserve some topic settings for themselves. No record is lost under the cluster's own value of
 * these, and the runtime checks the size limit that a topic ends up with. The least needed come first.
 */
const OPTIONAL = ['segment.bytes', 'segment.ms', 'min.insync.replicas', 'max.message.bytes'];

/**
 * The settings with each choice of optional ones left out, best first. A refusal names its reason only in free
 * text, so the way to learn what a cluster takes is to ask.
 */
export function fallbacksOf(configs: Configs): Configs[] {
  return OPTIONAL.filter((name) => name in configs).reduce(
    (choices, name) => [
      ...choices,
      ...choices.map((choice) => Object.fromEntries(Object.entries(choice).filter(([key]) => key !== name))),
    ],
    [configs],
  );
}
