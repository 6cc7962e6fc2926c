export type Configs = Readonly<Record<string, string>>;

/**
 * Managed clusters reserve some topic settings for themselves. No record is lost under the cluster's own value of
 * these, and the runtime checks the size limit that a topic ends up with. The least needed come first.
 */
const OPTIONAL = ['segment.bytes', 'segment.ms', 'min.insync.replicas', 'max.message.bytes'];

/**
 * Lists the sets of topic settings to try, best first, each with another choice of optional ones left out. A broker
 * explains a refusal only in free text, so trying is the only reliable way to learn what it accepts.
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
