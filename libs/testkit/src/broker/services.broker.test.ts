import { expect, test } from 'vitest';
import { sharedServices, uniqueName } from './services';

test('the registry speaks the Confluent API at its root', async () => {
  const { registryUrl } = sharedServices();
  const schema = JSON.stringify({ type: 'record', name: 'Probe', doc: uniqueName('doc'), fields: [] });
  const registered = await fetch(`${registryUrl}/subjects/${uniqueName('subject')}/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/vnd.schemaregistry.v1+json' },
    body: JSON.stringify({ schema }),
  });
  const { id } = (await registered.json()) as { id: number };
  expect(await (await fetch(`${registryUrl}/schemas/ids/${id}`)).json()).toMatchObject({ schema });
});
